import { hash } from 'node:crypto';
import { describeBytes, LIMITS } from '#documents/domain/limits';
import { type JsonObject, setMember } from '#expression/json';
import { KEY_LENGTH, keyText } from '#plugin/key';
import type { PageItem, SourceItem } from '#plugin/source';
import type { SourceColumn } from './relation.js';

/** Values in Postgres's text: the selected columns, then whether one is too large to send, then anything else. */
export type Row = (string | null)[];

export const digest = (value: unknown) => hash('sha1', JSON.stringify(value), 'base64url');

export function rowSize(row: readonly unknown[]): number {
  let size = 0;
  for (const value of row) size += 8 + (typeof value === 'string' ? value.length : 0);
  return size;
}

/** Makes the items of both sources, so that a row gives the same key and payload in each. */
export class ItemMaker {
  readonly #keyAt: number[];
  readonly #allAt: number[];

  constructor(
    private readonly columns: readonly SourceColumn[],
    key: readonly SourceColumn[],
  ) {
    this.#keyAt = key.map((column) => columns.indexOf(column));
    this.#allAt = [...columns.keys()];
  }

  /** A part that is no scalar, such as an array, is named by its text. */
  key(row: Row): string | null {
    return keyText(
      this.#keyAt.map((at) => {
        const value = this.columns[at]!.codec.decode(row[at]!);
        return Array.isArray(value) || keyText(value) === null ? row[at]! : value;
      }),
    );
  }

  item(op: SourceItem['op'], row: Row, change: string, occurredAt: string, fingerprint?: string): PageItem {
    const load = (): SourceItem => {
      const key = this.key(row);
      const fault = this.#faultOf(row, key, op);
      const payload: JsonObject = {};
      const places = fault || op === 'delete' ? this.#keyAt : this.#allAt;
      for (const at of places) {
        const { name, codec } = this.columns[at]!;
        const text = row[at] ?? null;
        setMember(payload, name, text === null ? null : codec.decode(text));
      }
      return { change, id: null, key, op, type: null, occurredAt, payload, fingerprint, fault };
    };
    return { change, load };
  }

  #faultOf(row: Row, key: string | null, op: SourceItem['op']): SourceItem['fault'] {
    if (key === null)
      return { code: 'key_missing', message: `The row's key is longer than ${KEY_LENGTH} characters` };
    if (op === 'delete' || (row[this.columns.length] !== 't' && rowSize(row) <= LIMITS.rowBytes))
      return undefined;
    const message = `The row is larger than max_row_bytes (${describeBytes(LIMITS.rowBytes)}). Leave its large columns out with "columns"`;
    return { code: 'row_too_large', message };
  }
}
