import type { Message, StreamedColumn } from './pgoutput.js';

/** Past every transaction that committed before `lsn`, and `skip` changes into the one that committed at it. */
export type Position = { lsn: bigint; skip: number };

export const isBefore = (a: Position, b: Position) => a.lsn < b.lsn || (a.lsn === b.lsn && a.skip < b.skip);

/** A change, and the position just past it. */
export interface Entry extends Position {
  transaction: { name: string; xid: number; occurredAt: string };
  /** Its tuples, not yet parsed. Null for a TRUNCATE. */
  row: Buffer | null;
  columns: StreamedColumn[];
  bytes: number;
}

/** What an entry takes beside its values. */
const OVERHEAD_BYTES = 200;
const MOST_BYTES = 6 * 1024 * 1024;

/** The changes that have arrived past a position. They stay until a pull starts after them, as it may be repeated. */
export class ChangeQueue {
  readonly entries: Entry[] = [];
  #start: Position;
  #reached: Position;
  #transaction: Entry['transaction'] | null = null;
  #bytes = 0;
  readonly #relations = new Map<number, StreamedColumn[]>();

  constructor(start: Position) {
    this.#start = start;
    this.#reached = { lsn: start.lsn, skip: 0 };
  }

  /** The position past all that has arrived. */
  get end(): Position {
    return isBefore(this.#reached, this.#start) ? this.#start : this.#reached;
  }

  get isFull(): boolean {
    return this.#bytes + OVERHEAD_BYTES * this.entries.length > MOST_BYTES;
  }

  holds(count: number, bytes: number): boolean {
    return this.isFull || this.entries.length >= count || this.#bytes >= bytes;
  }

  /** Whether every transaction that committed before `lsn` has arrived, and none is half here. */
  hasReached(lsn: bigint): boolean {
    return this.#transaction === null && this.#reached.lsn >= lsn;
  }

  /** Drops what lies before a position. False if changes after it are gone already. */
  seek(position: Position): boolean {
    if (isBefore(position, this.#start)) return false;
    this.#start = position;
    const kept = this.entries.findIndex((entry) => isBefore(position, entry));
    for (const { bytes } of this.entries.splice(0, kept < 0 ? Infinity : kept)) this.#bytes -= bytes;
    return true;
  }

  /** The server has read its log this far. */
  pass(lsn: bigint): void {
    if (this.#transaction === null && lsn > this.#reached.lsn) this.#reached = { lsn, skip: 0 };
  }

  add(message: Message, bytes: number): void {
    if (message.kind === 'relation') this.#relations.set(message.relation, message.columns);
    else if (message.kind === 'begin') {
      this.#transaction = {
        name: message.commitLsn.toString(36),
        xid: message.xid,
        occurredAt: new Date(message.committedAt).toISOString(),
      };
      this.#reached = { lsn: message.commitLsn, skip: 0 };
    } else if (message.kind === 'commit') {
      this.#transaction = null;
      this.pass(message.endLsn);
    } else {
      const { lsn, skip } = (this.#reached = { lsn: this.#reached.lsn, skip: this.#reached.skip + 1 });
      if (!isBefore(this.#start, this.#reached)) return;
      const row = message.kind === 'row' ? message : null;
      const columns = row ? this.#relations.get(row.relation)! : [];
      this.entries.push({
        lsn,
        skip,
        transaction: this.#transaction!,
        row: row?.data ?? null,
        columns,
        bytes,
      });
      this.#bytes += bytes;
    }
  }
}
