import { excerpt } from '#documents/domain/wording';
import { compileExpression, ExpressionError } from '#expression/compile';
import { type Json, memberOf } from '#expression/json';
import { keyText } from '#plugin/key';
import type { SourceItem } from '#plugin/source';
import { digest } from '../../digest.js';
import type { Content } from './formats.js';

export type KeyConfig = string | string[] | undefined;
export type Row = Content & { line: number; start: number; end: number };

const KEY_VARIABLES = ['payload', 'file'];
const KEPT_OF_BAD_ROW = 4096;

/** The columns of a key that only names columns, or null if it works something out. */
export function keyColumns(key: KeyConfig): string[] | null {
  const columnOf = (text: string) => /^payload\.([a-z_]\w*)$/i.exec(text)?.[1];
  if (typeof key !== 'string') return (key ?? []).map((each) => columnOf(each) ?? each);
  const named = columnOf(key);
  return named ? [named] : /\bpayload\s*[.[)]|\$\{\{/.test(key) ? null : [key];
}

export type KeyOf = (payload: Json, file: string) => string | { fault: string };

export function compileKey(key: KeyConfig): KeyOf | undefined {
  if (key === undefined) return undefined;
  const columns = keyColumns(key);
  const evaluate = columns
    ? ({ payload }: { payload: Json; file: string }) =>
        columns.map((column) => memberOf(payload, column) ?? null)
    : compileExpression(key as string, KEY_VARIABLES);
  const missing = { fault: `its key (${[key].flat().join(', ')}) is empty, or is no text or number` };
  return (payload, file) => {
    try {
      return keyText(evaluate({ payload, file })) || missing;
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      return { fault: `its key cannot be worked out: ${error.message}` };
    }
  };
}

/** What makes an item of a row, but for the name of the change. */
export type Entry = Pick<SourceItem, 'payload' | 'fault'> & { key: string; fingerprint: string };

/** A row without a key, and a bad row, is known by its file and content, so that it stays the same when it moves. */
export function entryOf(row: Row, file: string, keyOf: KeyOf | undefined): Entry {
  const fingerprint = digest(row.text);
  const byContent = `${file}#${fingerprint}`;
  const bad = (code: string, cause: string, payload: Json): Entry => {
    const fault = { code, message: `In ${file}${row.line > 0 ? `, line ${row.line}` : ''}: ${cause}` };
    return { key: byContent, fingerprint, payload, fault };
  };
  if ('fault' in row) return bad(row.code ?? 'malformed_row', row.fault, excerpt(row.text, KEPT_OF_BAD_ROW));
  const key = keyOf?.(row.payload, file) ?? byContent;
  return typeof key === 'string'
    ? { key, fingerprint, payload: row.payload }
    : bad('key_missing', key.fault, row.payload);
}
