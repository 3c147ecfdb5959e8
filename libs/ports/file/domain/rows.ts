import { parse } from 'csv-parse/sync';

/** Where a row lies in a text that has one character for each byte. */
export interface Span {
  start: number;
  /** Before its line break. */
  end: number;
  next: number;
  lines: number;
  /** A quote in it is never properly closed, so it is only its first line. */
  isBroken: boolean;
}

/** Null for an empty cell, but text for one that is quoted. */
export type Cells = (string | null)[];

const BREAK = /\r{0,2}\n|\r/g;
const BREAK_OR_QUOTE = /\r{0,2}\n|[\r"]/g;

function find(pattern: RegExp, text: string, from: number): RegExpExecArray | null {
  pattern.lastIndex = from;
  return pattern.exec(text);
}

/** The line at `start`, or null if more text could change it. `isLast` says that there is no more. */
export function lineAt(text: string, start: number, isLast: boolean): Span | null {
  return spanTo(find(BREAK, text, start), text, start, isLast);
}

function spanTo(found: RegExpExecArray | null, text: string, start: number, isLast: boolean): Span | null {
  const end = found?.index ?? text.length;
  const next = end + (found?.[0].length ?? 0);
  if (!isLast && (!found || (found[0] === '\r' && /^\r?$/.test(text.slice(next, next + 2))))) return null;
  return { start, end, next, lines: 1, isBroken: false };
}

/**
 * The CSV row at `start`. Its edges are found here because a parser cannot go on after a bad quote without taking
 * the next rows for part of it. A quote that is open for `maxBytes` counts as never closed.
 */
export function rowAt(
  text: string,
  start: number,
  isLast: boolean,
  delimiter: string,
  maxBytes: number,
): Span | null {
  const firstLine = () => {
    const line = lineAt(text, start, isLast);
    return line && { ...line, isBroken: true };
  };
  const isPadding = (at: number) => text[at] === ' ' || (text[at] === '\t' && delimiter !== '\t');
  for (let at = start; ;) {
    const found = find(BREAK_OR_QUOTE, text, at);
    if (found?.[0] !== '"') {
      const span = spanTo(found, text, start, isLast);
      if (span && at > start) span.lines += text.slice(start, span.end).match(BREAK)?.length ?? 0;
      return span;
    }
    let before = found.index - 1;
    while (before >= start && isPadding(before)) before--;
    at = found.index + 1;
    if (before >= start && text[before] !== delimiter) continue;
    let close = text.indexOf('"', at);
    while (close >= 0 && text[close + 1] === '"') close = text.indexOf('"', close + 2);
    if ((close < 0 ? text.length : close) - start > maxBytes) return firstLine();
    if (close < 0) return isLast ? firstLine() : null;
    for (at = close + 1; isPadding(at);) at++;
    if (at < text.length && text[at] !== delimiter && text[at] !== '\r' && text[at] !== '\n')
      return firstLine();
  }
}

/** The cells of whole rows, without the padding around them. Null for a row that cannot be parsed. */
export function cellsOf(rows: string[], delimiter: string): (Cells | null)[] {
  const quoted = parseQuoted(
    rows.filter((row) => row.includes('"')),
    delimiter,
  ).values();
  return rows.map((row) =>
    row.includes('"') ? (quoted.next().value as Cells | null) : splitPlain(row, delimiter),
  );
}

export function splitPlain(row: string, delimiter: string): Cells {
  return row.split(delimiter).map((cell) => cell.trim() || null);
}

function parseQuoted(rows: string[], delimiter: string): (Cells | null)[] {
  if (rows.length === 0) return [];
  const text = rows.join('\n');
  const options = {
    delimiter,
    record_delimiter: '\n',
    relax_quotes: true,
    relax_column_count: true,
    trim: true,
  };
  // Asking for each cell whether it was quoted makes parsing several times slower.
  const hasEmptyText = /(?:^|[\n,;|:\t ])""(?!["\w])/.test(text) || text.includes(`${delimiter}""`);
  try {
    const parsed = hasEmptyText
      ? parse(text, { ...options, cast: (cell, { quoting }) => (quoting ? cell : cell || null) })
      : parse(text, options).map((cells) => cells.map((cell) => cell || null));
    if (parsed.length === rows.length) return parsed;
  } catch {
    // The rows are tried one by one, to find which is at fault.
  }
  return rows.length === 1 ? [null] : rows.flatMap((row) => parseQuoted([row], delimiter));
}

/** Old programs end a file with Ctrl-Z. */
export const isBlank = (cells: Cells) => cells.every((cell) => !cell || cell === '\u001a');
