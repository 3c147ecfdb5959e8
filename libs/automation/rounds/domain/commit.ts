import type { PageItem } from '#plugin/source';
import type { Drive } from '../../drives/domain/drive.js';
import { isOpen, type LedgerRow } from '../../ledger/domain/row.js';
import type { ReceiptChange } from '../../receipts/domain/addresses.js';

interface Mark {
  key: string;
  position: number;
}

/** Everything that one fenced commit writes. */
export interface Commit {
  drive: Drive;
  /** Ledger rows to write; `item` is given for one that is new. */
  rows: { row: LedgerRow; item: PageItem | null }[];
  /** Positions of rows to delete: intents that left nothing to remember. */
  removed: number[];
  /** The record's rows past this position, which the round did not load, wait for their turn. */
  parked: Mark[];
  /** The record's dead rows before this position have been overtaken. */
  superseding: Mark[];
  /** What was delivered while some open row's record is unknown. */
  deliveredKeys: Mark[];
  /** By slot and record. */
  receipts: Map<string, ReceiptChange>;
  /** By record; null to forget. */
  fingerprints: Map<string, string | null>;
}

/** A commit that changes nothing yet. It owns its copy of the drive. */
export function emptyCommit(drive: Drive): Commit {
  const copy = { ...drive, ledger: { ...drive.ledger } };
  return {
    drive: copy,
    rows: [],
    removed: [],
    parked: [],
    superseding: [],
    deliveredKeys: [],
    receipts: new Map(),
    fingerprints: new Map(),
  };
}

/** Keeps the drive's counters true when a row changes from `before` to `after`. */
export function recount({ drive }: Commit, before: LedgerRow | null, after: LedgerRow | null): void {
  for (const [row, step] of [
    [before, -1],
    [after, 1],
  ] as const) {
    if (!row || !isOpen(row.state)) continue;
    drive.ledger[row.state] += step;
    if (row.unkeyed) drive.unkeyed += step;
  }
}
