import { hash } from 'node:crypto';
import { describeBytes, LIMITS } from '#documents/domain/limits';
import { ExactNumber, type JsonObject, setMember } from '#expression/json';
import { KEY_LENGTH, keyText } from '#plugin/key';
import type { Operation } from '#plugin/sink';
import type { PageItem, SourceItem } from '#plugin/source';
import type { SourceColumn } from './relation.js';

/** Values in Postgres's text: the selected columns, then whether one is too large to send, then anything else. */
export type Row = (string | null)[];

const PLAIN_KEY = /^[\w-]{1,64}$/;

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
    const first = this.#keyAt[0]!;
    if (this.#keyAt.length === 1 && this.columns[first]!.codec.isOwnKey) return keyText(row[first]);
    return keyText(
      this.#keyAt.map((at) => {
        const value = this.columns[at]!.codec.decode(row[at]!);
        return typeof value !== 'object' || value instanceof ExactNumber ? value : row[at]!;
      }),
    );
  }

  /** Names a row, which ends with its `xmin`, as one transaction wrote it. A plain key is spared the hashing. */
  version(row: Row): string {
    const text = this.#keyAt.length === 1 ? row[this.#keyAt[0]!]! : '';
    return `${row.at(-1)}${PLAIN_KEY.test(text) ? `-${text}` : `_${digest(this.#keyAt.map((at) => row[at]))}`}`;
  }

  item(op: Operation, row: Row, change: string, occurredAt: string, fingerprint?: string): PageItem {
    return new RowItem(this, op, pack(row), change, occurredAt, fingerprint);
  }

  load({ op, packed, change, occurredAt, fingerprint }: RowItem): SourceItem {
    const row = unpack(packed);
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
  }

  #faultOf(row: Row, key: string | null, op: Operation): SourceItem['fault'] {
    if (key === null)
      return { code: 'key_missing', message: `The row's key is longer than ${KEY_LENGTH} characters` };
    if (op === 'delete' || (row[this.columns.length] !== 't' && rowSize(row) <= LIMITS.rowBytes))
      return undefined;
    const message = `The row is larger than max_row_bytes (${describeBytes(LIMITS.rowBytes)}). Leave its large columns out with "columns"`;
    return { code: 'row_too_large', message };
  }
}

/** It holds its row as one string. A string for each value took 25 MB more, and a third more garbage collection. */
class RowItem implements PageItem {
  constructor(
    private readonly maker: ItemMaker,
    readonly op: Operation,
    readonly packed: string,
    readonly change: string,
    readonly occurredAt: string,
    readonly fingerprint: string | undefined,
  ) {}

  load(): SourceItem {
    return this.maker.load(this);
  }
}

/** Postgres's text holds no NUL and no lone surrogate. */
const EMPTY = '\ud800';
const pack = (row: Row) =>
  (row.includes('') ? row.map((text) => (text === '' ? EMPTY : text)) : row).join('\0');

function unpack(packed: string): Row {
  const row: Row = packed.split('\0');
  for (let at = 0; at < row.length; at++) row[at] = row[at] === EMPTY ? '' : row[at] || null;
  return row;
}
