import { stringify } from 'csv-stringify/sync';
import { ExactNumber, type Json, stringifyJson } from '#expression/json';
import { guard } from './values.js';

/** Quotes what a reader would otherwise trim, take for an empty cell, or split at another delimiter. */
const QUOTED = /^\s|\s$|[,;|\t\r\n]/;

function cellOf(value: Json | undefined): string | null {
  if (typeof value === 'string') return guard(value);
  if (value === null || value === undefined) return null;
  return value instanceof ExactNumber ? value.text : stringifyJson(value);
}

/** Rows that the `file` source reads back to the same values, with numbers and booleans as their text. */
export function csvLines(rows: (Json | undefined)[][], delimiter: string, lineBreak: string): string {
  const cast = {
    string: (value: string) =>
      value === '' || QUOTED.test(value) ? { value, quoted: true, quoted_empty: true } : value,
  };
  return stringify(
    rows.map((row) => row.map(cellOf)),
    { delimiter, record_delimiter: lineBreak, cast },
  );
}

/** A bare number in the first place would look like a row without a header. */
export function csvHeader(columns: readonly string[]): string {
  return csvLines([[...columns]], ',', '\n').replace(/^-?[\d.]+(?=[,\n])/, '"$&"');
}
