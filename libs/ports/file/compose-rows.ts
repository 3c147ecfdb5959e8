import type { FileHandle } from 'node:fs/promises';
import { quote } from '#documents/domain/wording';
import { memberOf, parseJson } from '#expression/json';
import { DELIVERED, DriveFault, type Outcome, refused } from '#plugin/outcome';
import type { WriteItem } from '#plugin/sink';
import { csvHeader, csvLines } from './domain/csv-lines.js';
import { layoutOf } from './domain/layout.js';
import { BOM, Unreadable } from './domain/text.js';
import { fromHead } from './open-file.js';

/** The text to append to a file, and what becomes of each item once that is done. */
export type Composed = { text: string; outcomes: Outcome[] };

export function jsonRows(items: WriteItem[]): Composed {
  return { text: items.map(({ body }) => `${body}\n`).join(''), outcomes: items.map(() => DELIVERED) };
}

/** A file keeps the header that it has. A new one gets the map's fields, or else those of its first records. */
export async function csvRows(
  file: FileHandle,
  path: string,
  items: WriteItem[],
  mapped: readonly string[] | null,
  bom = false,
): Promise<Composed> {
  const refuse = (cause: string) =>
    new DriveFault(
      'degraded',
      'header_mismatch',
      `Cannot append to ${path}: ${cause}. Move the file away, or name another.`,
    );
  const found = await fromHead(file, (head, isLast) => {
    const layout = layoutOf(head, head.startsWith(BOM) ? BOM.length : 0, isLast, {});
    return layout && { ...layout, lineBreak: head[layout.start - 2] === '\r' ? '\r\n' : '\n' };
  }).catch((error: unknown) =>
    Promise.reject(error instanceof Unreadable ? refuse(error.message) : (error as Error)),
  );
  const fields = mapped ?? [...new Set(items.flatMap((item) => item.fields!))];
  const columns = found?.columns ?? fields;
  const known = new Set(columns);
  const strayOf = (names: readonly string[]) => names.find((name) => !known.has(name));
  const missing = strayOf(mapped ?? []);
  if (missing !== undefined) throw refuse(`its header has no column ${quote(missing)}`);
  const outcomes = items.map((item) => {
    const stray = strayOf(item.fields!);
    return stray === undefined
      ? DELIVERED
      : refused('unknown_column', `The header of ${path} has no column ${quote(stray)}`);
  });
  const records = items
    .filter((_, index) => outcomes[index] === DELIVERED)
    .map(({ body }) => parseJson(body));
  const rows = records.map((record) =>
    columns.map((column) => (column === null ? null : memberOf(record, column))),
  );
  const header = found ? '' : (bom ? '\ufeff' : '') + csvHeader(fields);
  return { text: header + csvLines(rows, found?.delimiter ?? ',', found?.lineBreak ?? '\n'), outcomes };
}
