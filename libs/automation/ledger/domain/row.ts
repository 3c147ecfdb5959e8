import type { Fault, OpenState, ResolvedState, WaitingReason } from '#client/answers';
import type { Operation } from '#plugin/sink';
import type { Progress } from './parts.js';

export const OPEN_STATES: readonly OpenState[] = ['retrying', 'waiting', 'uncertain', 'dead'];
export const RESOLVED_STATES: readonly ResolvedState[] = ['delivered', 'skipped', 'superseded', 'discarded'];

/**
 * A ledger row without its item. A record's unresolved rows form a chain in order of position. Its first row
 * has a `nextAttemptAt`, unless it is uncertain; a row without one waits for its turn.
 */
export interface LedgerRow {
  position: number;
  key: string;
  deliveryKey: string;
  op: Operation;
  /** Its record could not be named, or the mapping of keys has changed since. A replay finds the real key. */
  unkeyed: boolean;
  /** A later change of its record has been delivered. */
  superseded: boolean;
  state: OpenState | ResolvedState;
  reason: WaitingReason | null;
  attempts: number;
  nextAttemptAt: number | null;
  /** While in flight: what collects the answer, and when the answer counts as unknown. */
  ticket: string | null;
  deadlineAt: number | null;
  error: Fault | null;
  /** For an item that goes to destination slots. */
  progress: Progress | null;
}

/** The first rows of one record's chain. */
export interface Chain {
  key: string;
  rows: (LedgerRow & { bytes: number })[];
  /** Whether more may follow. The last row of such a chain is not run, so that one is always left to lead on. */
  isCut: boolean;
}

export function isOpen(state: LedgerRow['state']): state is OpenState {
  return (OPEN_STATES as readonly string[]).includes(state);
}

export function isUnresolved(state: LedgerRow['state']): boolean {
  return isOpen(state) && state !== 'dead';
}

/** The rows that may be sent now, in order, within a count and a size. The first is never too large. */
export function runnableRows(
  chains: readonly Chain[],
  now: number,
  limit: number,
  maxBytes: number,
): LedgerRow[] {
  const runnable: LedgerRow[] = [];
  let bytes = 0;
  for (const { rows, isCut } of chains) {
    if (rows.some(({ reason }) => reason === 'in_flight')) continue;
    for (const row of isCut ? rows.slice(0, -1) : rows) {
      if (row.state === 'uncertain' || (row.nextAttemptAt ?? now) > now) break;
      if (runnable.length === limit || bytes >= maxBytes) return runnable;
      runnable.push(row);
      bytes += row.bytes;
    }
  }
  return runnable;
}
