import { LIMITS } from '#documents/domain/limits';
import { quote } from '#documents/domain/wording';
import { isJsonObject, type Json, type JsonObject, setMember, stringifyJson } from '#expression/json';
import { readJson } from '../../read-json.js';
import { fieldsOf, type Layout, layoutOf } from './layout.js';
import { type Cells, cellsOf, isBlank, lineAt, rowAt, type Span, splitPlain } from './rows.js';
import { BOM, decoder, notEncodedAs, Unreadable } from './text.js';
import { Ambiguous, type Spelling, valueOf } from './values.js';

export type FormatConfig = Spelling & {
  format: 'csv' | 'jsonl';
  delimiter?: string;
  encoding?: string;
  columns?: string[];
};

export type Content =
  /** `text` is equal for equal payloads, however the file lays them out. */
  | { payload: Json; text: string }
  /** `guesses` are payloads, one of which has the key that the row was meant to have, if that can be told. */
  | { fault: string; code?: string; text: string; guesses: Json[] };

/** How to read one file. Its texts have one character for each byte. */
export interface Format {
  start: number;
  startLine: number;
  /** Equal as long as rows are to be read the same way. */
  signature: string;
  spanAt(text: string, at: number, isLast: boolean): Span | null;
  /** Null for a row that is no record, such as a blank one. */
  read(text: string, spans: Span[]): (Content | null)[];
}

/** How UTF-16, zip, gzip and old Excel files start. */
const NO_TEXT = ['\xff\xfe', '\xfe\xff', 'PK\x03\x04', '\x1f\x8b', '\xd0\xcf\x11'];

/** Null for a CSV file that has no header yet. */
export function formatOf(head: string, isLast: boolean, config: FormatConfig): Format | null {
  if (head.slice(0, 8).includes('\0') || NO_TEXT.some((mark) => head.startsWith(mark))) {
    throw new Unreadable('it is UTF-16, a workbook or an archive. Save it as plain text in UTF-8');
  }
  const start = head.startsWith(BOM) ? BOM.length : 0;
  if (start > 0 && (config.encoding ?? 'utf-8') !== 'utf-8')
    throw new Unreadable(`it is UTF-8, but the source's encoding is ${config.encoding}`);
  if (config.format === 'jsonl') return jsonLines(head, start, config);
  const layout = layoutOf(head, start, isLast, config);
  return layout && csv(layout, config);
}

function jsonLines(head: string, start: number, { encoding }: FormatConfig): Format {
  if (/^\s*(?:\[\s*\{|[[{][ \t]*[\r\n])/.test(head.slice(start, start + 1000))) {
    throw new Unreadable(
      'it is one JSON document. JSON Lines has one object on each line, as "jq -c" writes it',
    );
  }
  const decode = decoder(encoding);
  const readLine = (bytes: string): Content | null => {
    const text = decode(bytes)?.trim();
    if (text === undefined) return { fault: notEncodedAs(encoding), text: bytes, guesses: [] };
    if (isBlank([text])) return null;
    const read = readJson(text);
    if ('message' in read) return { fault: read.message, code: read.code, text, guesses: [] };
    return isJsonObject(read.value)
      ? { payload: read.value, text: stringifyJson(read.value) }
      : { fault: 'it is not a JSON object', text, guesses: [] };
  };
  return {
    start,
    startLine: 1,
    signature: '',
    spanAt: lineAt,
    read: (text, spans) => spans.map((span) => readLine(text.slice(span.start, span.end))),
  };
}

/** A row that is further off than this could have its key anywhere. */
const MOST_SHIFTS = 16;

const unusedName = (name: string, taken: Cells): string =>
  taken.includes(name) ? unusedName(`${name}_`, taken) : name;

function csv(layout: Layout, config: FormatConfig): Format {
  const { delimiter, mostCells, quotesAll, header } = layout;
  const fields = fieldsOf(layout, config.columns ?? []);
  const names = fields.map((field, index) => field ?? unusedName(`column_${index + 1}`, fields));
  const commas = layout.commas.map((has) => (delimiter === ';' ? 'file' : has ? 'column' : null));
  const sorted = names.filter((_, index) => fields[index] !== null).sort();
  const shape = JSON.stringify(sorted);
  const unnamed = names.filter((_, index) => fields[index] === null);
  const decode = decoder(config.encoding);
  const fits = (cells: Cells) =>
    cells.length >= fields.length && cells.length <= mostCells && !cells.slice(fields.length).some(Boolean);

  const toPayload = (cells: Cells, onAmbiguous: (message: string) => void) => {
    const payload: JsonObject = {};
    names.forEach((name, index) => {
      const cell = (quotesAll ? cells[index] || null : cells[index]) ?? null;
      try {
        if (cell || fields[index] !== null)
          setMember(payload, name, cell && valueOf(cell, config, commas[index]!));
      } catch (error) {
        if (!(error instanceof Ambiguous)) throw error;
        onAmbiguous(`in the column ${quote(name)}, ${error.message}`);
      }
    });
    return payload;
  };

  /** Cells were gained or lost somewhere, so the key is in its place or has moved by up to as many. */
  const misfit = (fault: string, text: string, cells: Cells): Content => {
    const extra = cells.length - fields.length;
    const shifts = cells.length < 2 || Math.abs(extra) > MOST_SHIFTS ? 0 : Math.abs(extra) + 1;
    const shifted = (by: number) =>
      extra > 0 ? cells.slice(by) : [...Array.from({ length: by }, () => null), ...cells];
    return {
      fault,
      text,
      guesses: Array.from({ length: shifts }, (_, by) => toPayload(shifted(by), () => {})),
    };
  };

  const readRow = (text: string, cells: Cells | null): Content | null => {
    if (!cells) {
      const fault = 'a quote is not closed at the end of its cell. Within quotes, write a quote twice';
      return misfit(fault, text, splitPlain(text.replaceAll('"', ''), delimiter));
    }
    if (isBlank(cells) && !(cells.includes('') && !quotesAll)) return null;
    if (!fits(cells)) {
      const advice =
        cells.length > fields.length ? `. Put quotes around a cell that holds ${quote(delimiter)}` : '';
      return misfit(
        `the header on line ${layout.line} has ${fields.length} cells, but this row has ${cells.length}${advice}`,
        text,
        cells,
      );
    }
    let fault: string | undefined;
    const payload = toPayload(cells, (message) => (fault ??= message));
    if (fault) return { fault, text, guesses: [payload] };
    return {
      payload,
      text:
        shape + stringifyJson([sorted.map((name) => payload[name]), unnamed.map((name) => payload[name])]),
    };
  };

  return {
    start: layout.start,
    startLine: layout.startLine,
    signature: delimiter + header,
    spanAt(text, at, isLast) {
      const span = rowAt(text, at, isLast, delimiter, LIMITS.rowBytes);
      if (!span || span.lines === 1 || fits(cellsOf([text.slice(at, span.end)], delimiter)[0] ?? []))
        return span;
      // Two stray quotes would otherwise make one row of all that lies between them.
      return { ...lineAt(text, at, true)!, isBroken: true };
    },
    read(text, spans) {
      const rows = spans.map(({ start, end }) => text.slice(start, end));
      const decoded = rows.map(decode);
      const parsed = cellsOf(
        rows.map((bytes, index) => (spans[index]!.isBroken ? '' : (decoded[index] ?? bytes))),
        delimiter,
      );
      return rows.map((bytes, index) => {
        const [row, cells] = [decoded[index] ?? null, spans[index]!.isBroken ? null : parsed[index]!];
        // Files that were joined repeat their header.
        if (fields.length > 1 && (bytes === header || bytes === BOM + header)) return null;
        if (row !== null) return readRow(row, cells);
        return misfit(notEncodedAs(config.encoding), bytes, cells?.map((cell) => cell && decode(cell)) ?? []);
      });
    },
  };
}
