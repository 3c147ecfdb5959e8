import type { Fault, LedgerCounts, Phase } from '#client/answers';
import type { Json } from '#expression/json';

export const ROUNDS_ROLE = 'rounds';

/** Any other drive has the name of its schedule. */
export const MAIN_DRIVE = 'main';
export const RECONCILE_DRIVE = 'reconcile';

/** What a round's commit changes in the drive's row. */
export interface DriveProgress {
  cursor: Json;
  /** When the source is next pulled: Infinity for never, and null for whenever it has something. */
  pullAt: number | null;
  /**
   * Changes past the cursor that are already settled. A page that is cut short, by an outage or a slow sink,
   * keeps its cursor and lists here what must not be done again, so the rest needs no ledger rows.
   */
  ahead: string[];
  /** Orders the drive's items, and so each record's ledger rows. */
  nextPosition: number;
  /** Null until the sink's pace has changed it. */
  pageSize: number | null;
  ledger: LedgerCounts;
  /** Open ledger rows whose record could not be named. */
  unkeyed: number;
  delivered: number;
  /** Of the last command, until the work that it caused is done. */
  traceparent: string | null;
  /** Whether any record was delivered under its own key, and whether any has had a receipt. */
  hasNaturalKeys: boolean;
  hasReceiptedKeys: boolean;
}

export interface DriveCondition {
  phase: Exclude<Phase, 'paused'>;
  lastError: Fault | null;
  /** Rounds in a row that ended degraded. */
  failures: number;
  /** See `OUTAGE_SUSPICION`. */
  suspicion: number;
  retryAt: number | null;
}

export interface Drive extends DriveProgress, DriveCondition {
  id: string;
  automationId: string;
  name: string;
  epoch: number;
  generation: number;
  revision: number;
  paused: boolean;
  /** Starts each delivery key, and changes when the drive starts over. */
  salt: string;
  receiptSet: string;
}

export function unresolved({ retrying, waiting, uncertain }: LedgerCounts): number {
  return retrying + waiting + uncertain;
}

/** A halted drive pulls and sends nothing. It only collects the answers of writes that it had started. */
export function isHalted({ paused, phase }: Drive): boolean {
  return paused || phase === 'blocked';
}
