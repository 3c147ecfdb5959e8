/** Version 1 of the `pgoutput` protocol, with values in text. */

/** `false` stands for a large value that an update left alone, and that Postgres therefore does not send. */
export type Tuple = (string | null | false)[];

export type StreamedColumn = { name: string; typeOid: number };

type RowChange = {
  /** The replica identity, for a delete or an update that changed it. Other columns may be null. */
  before: Tuple | null;
  after: Tuple | null;
};

export type Message =
  | { kind: 'begin'; commitLsn: bigint; committedAt: number; xid: number }
  | { kind: 'commit'; endLsn: bigint }
  | { kind: 'relation'; relation: number; columns: StreamedColumn[] }
  | { kind: 'truncate' }
  /** `parseRow` reads the rest of it. */
  | { kind: 'row'; relation: number; data: Buffer };

const POSTGRES_EPOCH_MS = Date.UTC(2000, 0, 1);

export const lsnText = (lsn: bigint) => `${(lsn >> 32n).toString(16)}/${(lsn & 0xffffffffn).toString(16)}`;

export function parseLsn(text: string): bigint {
  const [high, low] = text.split('/').map((half) => BigInt(`0x${half}`));
  return (high! << 32n) + low!;
}

/** Null for a message that says nothing about rows. */
export function parseMessage(data: Buffer): Message | null {
  const reader = new Reader(data);
  switch (reader.letter()) {
    case 'B':
      return {
        kind: 'begin',
        commitLsn: data.readBigUInt64BE(1),
        committedAt: POSTGRES_EPOCH_MS + Number(data.readBigInt64BE(9) / 1000n),
        xid: data.readUInt32BE(17),
      };
    case 'C':
      return { kind: 'commit', endLsn: data.readBigUInt64BE(10) };
    case 'R':
      return { kind: 'relation', relation: reader.uint(4), columns: reader.columns() };
    case 'T':
      return { kind: 'truncate' };
    case 'I':
    case 'U':
    case 'D':
      return { kind: 'row', relation: reader.uint(4), data: Buffer.from(data.subarray(5)) };
    default:
      return null;
  }
}

export function parseRow(data: Buffer): RowChange {
  const reader = new Reader(data);
  const change: RowChange = { before: null, after: null };
  while (!reader.isDone) change[reader.letter() === 'N' ? 'after' : 'before'] = reader.tuple();
  return change;
}

class Reader {
  #at = 0;

  constructor(private readonly data: Buffer) {}

  get isDone(): boolean {
    return this.#at >= this.data.length;
  }

  uint(bytes: number): number {
    return this.data.readUIntBE((this.#at += bytes) - bytes, bytes);
  }

  letter(): string {
    return String.fromCharCode(this.data[this.#at++]!);
  }

  columns(): StreamedColumn[] {
    // The schema, the table and its kind of replica identity.
    this.#name();
    this.#name();
    this.#at += 1;
    return Array.from({ length: this.uint(2) }, () => {
      this.#at += 1;
      const column = { name: this.#name(), typeOid: this.uint(4) };
      this.#at += 4;
      return column;
    });
  }

  tuple(): Tuple {
    const values: Tuple = [];
    for (let left = this.uint(2); left > 0; left--) {
      const kind = this.letter();
      if (kind === 't') values.push(this.#text(this.uint(4)));
      else values.push(kind === 'n' ? null : false);
    }
    return values;
  }

  #name(): string {
    const name = this.#text(this.data.indexOf(0, this.#at) - this.#at);
    this.#at += 1;
    return name;
  }

  #text(bytes: number): string {
    return this.data.toString('utf8', this.#at, (this.#at += bytes));
  }
}
