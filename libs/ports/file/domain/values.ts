import { quote } from '#documents/domain/wording';
import { type Json, stringifyJson } from '#expression/json';
import { readJson } from '../../read-json.js';

export interface Spelling {
  decimal?: '.' | ',';
  dates?: 'dmy' | 'mdy' | 'text';
}

/** A cell that could mean two things. */
export class Ambiguous extends Error {}

const DATE = /^(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)((?:,? |T)\d\d?:\d\d.*)?$/;
const DECIMAL_COMMA = /^[-+]?(?:\d+|[1-9]\d{0,2}(?:[. \u00a0\u202f]\d{3})+),\d+$/;
const THOUSANDS = /^[-+]?[1-9]\d{0,2}(?:[. \u00a0\u202f]\d{3})+$/;
const EITHER = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/;
const NUMBER = /^-?\d+(?:\.\d+)?(?:e[-+]?\d+)?$/i;

/** Whether a cell shows that its column has decimal commas. */
export const hasDecimalComma = (cell: string) => DECIMAL_COMMA.test(cell) && !EITHER.test(cell);

/** Whether a spreadsheet would run the text as a formula, or `valueOf` would read it as something else. */
function needsGuard(text: string): boolean {
  const bare = text.replace(/^'+/, '');
  if (/^\s*[=+\-@]|^[\t\r]/.test(bare)) return !NUMBER.test(bare);
  return DATE.test(bare) || DECIMAL_COMMA.test(bare) || nestedOf(bare) !== undefined;
}

/** Puts an apostrophe before text that must stay text. `unguard` takes it away. */
export const guard = (text: string) => (needsGuard(text) ? `'${text}` : text);
export const unguard = (cell: string) => (cell[0] === "'" && needsGuard(cell) ? cell.slice(1) : cell);

/** Only JSON that prints back as it was written, so that a text column still gets the cell's very text. */
function nestedOf(cell: string): Json | undefined {
  if (!/^(?:\{["}]|\[[-\d"[\]{tfn])/.test(cell)) return undefined;
  const read = readJson(cell);
  return 'value' in read && stringifyJson(read.value) === cell ? read.value : undefined;
}

/**
 * A cell stays text, but dates and decimal commas are spelled the standard way, because Postgres would take
 * 01.02.2024 for January and 1.234 for little more than one. `commas` says what hints at decimal commas: the file's
 * semicolons, or other cells of the column.
 */
export function valueOf(cell: string, { decimal, dates }: Spelling, commas: 'file' | 'column' | null): Json {
  const first = cell[0];
  if (first === "'") return unguard(cell);
  if (first === '{' || first === '[') return nestedOf(cell) ?? cell;
  if (first === undefined || first > '9') return cell;
  const date = dates === 'text' ? null : DATE.exec(cell);
  if (date) return standardDate(date, dates);
  if (decimal === '.' || (decimal === undefined && commas === null)) return cell;
  if (decimal === undefined && EITHER.test(cell)) {
    throw new Ambiguous(
      `${quote(cell)} could have decimals or thousands. Set the source's decimal to "," or "."`,
    );
  }
  const hasCommas =
    decimal === ','
      ? DECIMAL_COMMA.test(cell) || THOUSANDS.test(cell)
      : commas === 'file' && DECIMAL_COMMA.test(cell);
  return hasCommas ? cell.replaceAll(/[.\s]/g, '').replace(',', '.') : cell;
}

function standardDate(
  [cell, left = '', mark, right = '', year = '', time = '']: string[],
  order: Spelling['dates'],
): string {
  const [a, b] = [Number(left), Number(right)];
  const isVersion = mark === '.' && year.length === 2 && (left + right).length < 4;
  if (Math.min(a, b) < 1 || Math.min(a, b) > 12 || Math.max(a, b) > 31 || (isVersion && !order)) return cell!;
  if (!order && (year.length === 2 || (mark !== '.' && a !== b && a <= 12 && b <= 12))) {
    throw new Ambiguous(
      `${quote(cell!)} could be more than one date. Set the source's dates to dmy, mdy or text`,
    );
  }
  const [day, month] = (order ? order === 'dmy' : b <= 12) ? [left, right] : [right, left];
  if (Number(month) > 12)
    throw new Ambiguous(`${quote(cell!)} is no date in the order ${order}, which the source's dates names`);
  const century = year.length === 4 ? '' : Number(year) < 70 ? '20' : '19';
  return `${century}${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}${time.replace(/^,/, '')}`;
}
