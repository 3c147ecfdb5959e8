import { LIMITS } from '#documents/domain/limits';
import { quote, suggest } from '#documents/domain/wording';
import { type Cells, cellsOf, isBlank, lineAt, rowAt, type Span } from './rows.js';
import { decoder, notEncodedAs, Unreadable } from './text.js';
import { hasDecimalComma, unguard } from './values.js';

/** What the top of a CSV file says about the rest. */
export interface Layout {
  delimiter: string;
  /** As the header has them, up to the last that has a name. Null for one that has none. */
  columns: Cells;
  /** How many cells a row may have, of which those past the columns must be empty. */
  mostCells: number;
  /** Such a file has no other way to write an empty cell than `""`. */
  quotesAll: boolean;
  /** For each column, whether its first rows have decimal commas. */
  commas: boolean[];
  /** The header's bytes, its line, and where the rows after it start. */
  header: string;
  line: number;
  start: number;
  startLine: number;
}

type Sampled = Span & { cells: Cells; line: number; isText: boolean };

const DELIMITERS = [',', ';', '\t', '|'];
const SAMPLED_ROWS = 100;

/** Null for a file that holds nothing. `text` is its first bytes, and its rows start at `from`. */
export function layoutOf(
  text: string,
  from: number,
  isLast: boolean,
  given: { delimiter?: string; encoding?: string },
): Layout | null {
  const hint = /^"?sep=(.)"?[,;\t]*[\r\n]/i.exec(text.slice(from, from + 200))?.[1];
  const start = hint ? lineAt(text, from, true)!.next : from;
  const stated = given.delimiter ?? hint;
  const readings = (stated ? [stated] : DELIMITERS).map((delimiter) => {
    const rows = sample(text, start, hint ? 2 : 1, isLast, delimiter, given.encoding);
    return { delimiter, rows, ...findHeader(rows) };
  });
  const [best, second] = readings.sort((a, b) => b.score - a.score || a.at - b.at || b.width - a.width);
  const { delimiter, rows, at, score, width } = best!;
  const header = rows[at];
  if (!header && isLast) return null;
  if (!header) throw new Unreadable('there is no header in its first lines');
  const refuse = (reason: string) => new Unreadable(`the header on line ${header.line} ${reason}`);
  const raw = text.slice(header.start, header.end);
  if (!header.isText) throw new Unreadable(notEncodedAs(given.encoding));
  if (/^\s*(?:\{\s*"|\[\s*[{"])/.test(raw)) throw refuse('is JSON. For JSON Lines, set "format: jsonl"');
  if (header.isBroken) throw refuse('has a quote that is not closed');
  if (score > 0 && second?.score === score && second.at === at && second.width === width) {
    throw refuse(
      `could be split at ${quote(delimiter)} or at ${quote(second.delimiter)}. Set the source's delimiter`,
    );
  }
  const other =
    width === 1 && given.delimiter && DELIMITERS.find((each) => raw[0] !== '"' && raw.includes(each));
  if (other)
    throw refuse(`has ${quote(other)} between its names, but the source's delimiter is ${quote(delimiter)}`);
  if (/^-?\d+(?:\.\d+)?(?:$|[,;|\t])/.test(raw))
    throw refuse('starts with a number. Add a line of column names above it');

  const columns = header.cells.slice(0, width).map((name) => (name && unguard(name).trim()) || null);
  const seen = new Set<string | null>();
  const twice = columns.find((name) => name !== null && seen.size === seen.add(name).size);
  if (twice) throw refuse(`has the column ${quote(twice)} twice. Rename one`);
  const body = rows.slice(at + 1);
  const arePadded =
    body.length > 0 &&
    body.every(({ cells }) => cells.at(-1) === null && cells.length === body[0]!.cells.length);
  return {
    delimiter,
    columns,
    mostCells: Math.max(header.cells.length, arePadded ? body[0]!.cells.length : 0),
    quotesAll: /^"[a-z][\w ]*"/i.test(raw),
    commas: columns.map((_, index) => body.some(({ cells }) => hasDecimalComma(cells[index] ?? ''))),
    header: raw,
    line: header.line,
    start: header.next,
    startLine: header.line + header.lines,
  };
}

function sample(
  text: string,
  from: number,
  line: number,
  isLast: boolean,
  delimiter: string,
  encoding?: string,
): Sampled[] {
  const [rows, decode] = [[] as Sampled[], decoder(encoding)];
  for (let at = from; at < text.length && rows.length < SAMPLED_ROWS;) {
    const span = rowAt(text, at, isLast, delimiter, LIMITS.rowBytes);
    if (!span) break;
    const bytes = text.slice(span.start, span.end);
    const decoded = decode(bytes);
    const cells = (!span.isBroken && cellsOf([decoded ?? bytes], delimiter)[0]) || [bytes];
    if (!isBlank(cells)) rows.push({ ...span, cells, line, isText: decoded !== null });
    [at, line] = [span.next, line + span.lines];
  }
  return rows;
}

const widthOf = ({ cells }: Sampled) => cells.findLastIndex(Boolean) + 1;

/** The header is the first row that is no title. The score is how many rows fit it, if it has several columns. */
function findHeader(rows: Sampled[]): { at: number; width: number; score: number } {
  const fitting = (at: number) =>
    rows
      .slice(at)
      .filter((row) => row.cells.length >= widthOf(rows[at]!) && widthOf(row) <= widthOf(rows[at]!)).length;
  // A title is one cell, or a comment, or stands apart above a wider row.
  const isTitle = (row: Sampled, at: number) => {
    const gap = rows.findIndex(
      (next, index) => index > at && next.line > rows[index - 1]!.line + rows[index - 1]!.lines,
    );
    const standsApart =
      gap > 0 && gap < 10 && widthOf(rows[gap]!) > widthOf(row) && fitting(gap) > fitting(at);
    const isComment =
      row.cells[0]?.startsWith('# ') && at + 1 < rows.length && fitting(at + 1) >= fitting(at);
    return (widthOf(row) === 1 && !row.isBroken) || standsApart || isComment;
  };
  const at = rows.findIndex((row, index) => !isTitle(row, index));
  const isHeader =
    at === 0 ||
    (at > 0 &&
      fitting(at) * 2 > rows.length - at &&
      (fitting(at) > 1 || at === 1) &&
      !/^[-\d]/.test(rows[at]!.cells[0] ?? ''));
  return isHeader && widthOf(rows[at]!) > 1
    ? { at, width: widthOf(rows[at]!), score: fitting(at) }
    : { at: 0, width: rows[0] ? widthOf(rows[0]) : 0, score: 0 };
}

const loosely = (name: string) => name.toLowerCase().replaceAll(/[\s_-]+/g, '');

/** The fields of the rows: the header's names, but spelled as in `wanted`, all of which must be there. */
export function fieldsOf({ columns, line }: Layout, wanted: readonly string[]): Cells {
  const fields = [...columns];
  for (const name of wanted) {
    if (fields.includes(name)) continue;
    const alike = fields.filter(
      (field) => field !== null && !wanted.includes(field) && loosely(field) === loosely(name),
    );
    if (alike.length !== 1) {
      const advice = suggest(
        name,
        columns.filter((column) => column !== null),
      );
      throw new Unreadable(`the header on line ${line} has no column ${quote(name)}; ${advice}`);
    }
    fields[fields.indexOf(alike[0]!)] = name;
  }
  return fields;
}
