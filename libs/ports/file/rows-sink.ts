import type { FileHandle } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import type { DirectoryClient } from '#connections/directory-client';
import { statement } from '#database/statement';
import { closedObject } from '#documents/domain/schema';
import { quote } from '#documents/domain/wording';
import { memberOf, parseJson } from '#expression/json';
import { DELIVERED, DriveFault, isNotSent, NOT_SENT, type Outcome, refused } from '#plugin/outcome';
import type { SinkContext, SinkPort, WriteItem } from '#plugin/sink';
import type { Threads } from '#threads/threads';
import { digest, numberOf } from '../digest.js';
import { appendWhole } from './append-whole.js';
import { csvHeader, csvLines } from './domain/csv-lines.js';
import { layoutOf } from './domain/layout.js';
import { pathMaker } from './domain/paths.js';
import { BOM, Unreadable } from './domain/text.js';
import { fromHead, readBytes } from './open-file.js';
import { type PathConfig, pathProperties, refusalOf, writesFiles } from './writing.js';

type RowsConfig = PathConfig & { format: 'csv' | 'jsonl'; bom?: boolean };

type Composed = { text: string; outcomes: Outcome[] };

/** Node has no file locks, and this one also ends with the process that holds it. */
const LOCK_FILE = statement('lock-rows-file', 'select pg_advisory_xact_lock($1::bigint)');
const NO_OBJECT = refused('invalid_record', 'A record for a row must be an object with fields');

export const rowsSink: SinkPort<RowsConfig, SinkContext & { threads: Threads }> = {
  ...writesFiles,
  name: 'file.rows',
  description: 'Appends a row for each change to a JSON Lines or CSV file.',
  input_shape: 'record',
  operations: ['upsert'],
  configSchema: closedObject(
    {
      ...pathProperties,
      format: { enum: ['csv', 'jsonl'] },
      bom: {
        type: 'boolean',
        description: 'Starts a new CSV file with the mark by which Excel knows UTF-8.',
      },
    },
    ['connection', 'path', 'format'],
  ),

  open(config, context) {
    const client = context.connection<DirectoryClient>(config.connection);
    const pathOf = pathMaker(config.path);
    return {
      write: (items, call) =>
        client.use(async (directory) => {
          const byPath = new Map<string, number[]>();
          const outcomes = items.map((item, index) => {
            const path = item.fields?.length ? pathOf(item) : NO_OBJECT;
            if (typeof path !== 'string') return path;
            if (!byPath.get(path)?.push(index)) byPath.set(path, [index]);
            return NOT_SENT;
          });
          const append = async (path: string, rows: WriteItem[]) => {
            const [folder, name] = [await directory.makeFolder(dirname(path)), basename(path)];
            let composed!: Composed;
            await context.threads.database.transaction(async (transaction) => {
              await transaction.query(LOCK_FILE, [numberOf(digest(`${folder}/${name}`))]);
              await call.fence();
              await appendWhole(folder, name, async (file, size) => {
                composed =
                  config.format === 'csv'
                    ? await csvRows(file, path, rows, context.fields, config.bom)
                    : jsonRows(rows);
                const isOpenEnded = size > 0 && !/[\r\n]/.test(await readBytes(file, size - 1, 1));
                return isOpenEnded && composed.text ? `\n${composed.text}` : composed.text;
              });
            });
            return composed.outcomes;
          };
          for (const [path, indexes] of byPath) {
            if (call.stop.aborted || call.timeLeftMs() <= 0) break;
            try {
              const answers = await append(
                path,
                indexes.map((index) => items[index]!),
              ).catch((error: unknown) => indexes.map(() => refusalOf(error, path)));
              indexes.forEach((index, at) => (outcomes[index] = answers[at]!));
            } catch (error) {
              // Throwing would have the rows of the earlier files appended again at every retry.
              if (!outcomes.includes(DELIVERED)) throw error;
              break;
            }
          }
          const held = new Set<string>();
          return outcomes.map((outcome, index) => {
            if (isNotSent(outcome)) held.add(items[index]!.key);
            return held.has(items[index]!.key) ? NOT_SENT : outcome;
          });
        }),
    };
  },
};

function jsonRows(items: WriteItem[]): Composed {
  return { text: items.map(({ body }) => `${body}\n`).join(''), outcomes: items.map(() => DELIVERED) };
}

/** A file keeps the header that it has. A new one gets the map's fields, or else those of its first records. */
async function csvRows(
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
