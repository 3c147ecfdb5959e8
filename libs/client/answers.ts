/** The shapes that the HTTP API answers with. Instants are ISO 8601 text in UTC. */
import type { Json, JsonObject } from '#expression/json';

export interface List<Item> {
  items: Item[];
  /** Pass it as `after` for the next page; null on the last one. */
  next: string | null;
}

/** One thing that is wrong with a document, and where. */
export interface DocumentFinding {
  /** The document's index in the request. */
  document: number;
  path: (string | number)[];
  code: string;
  message: string;
}

/** An RFC 9457 problem. */
export interface ProblemBody {
  type: string;
  title: string;
  status: number;
  code: string;
  detail: string;
  /** With `invalid_document`. */
  errors?: DocumentFinding[];
  /** With a failed append: how many events were stored before it failed. */
  appended?: number;
  /** With `invalid_event`: the event's index in the body, from 0, and its line, from 1. */
  index?: number;
  line?: number;
}

export interface ApplyAnswer {
  items: { kind: string; name: string; result: 'created' | 'changed' | 'unchanged' }[];
  /** What could not be checked, such as a table in a database that is down. */
  warnings: DocumentFinding[];
}

export type Collection = 'automations' | 'threads' | 'connections';

/** A stored document as it was applied, with its secrets masked. */
export type StoredDocument = JsonObject & { kind: string; name: string };

export interface AppendAnswer {
  appended: number;
  /** Events that were left out because their `id` had been seen. */
  duplicates: number;
}

export interface CommandAnswer {
  request_id: string;
  generation: number | null;
  state: 'applied' | 'pending';
  /**
   * `pause` and `resume`: `{ drives }`. `replay`: `{ replayed }`. `discard`: `{ discarded }`.
   * `delete`: `{ unresolved, dead }`. `install` and `reconfigure`: `{ result }`.
   */
  outcome: JsonObject | null;
}

export interface Fault {
  code: string;
  message: string;
}

export type Phase = 'active' | 'paused' | 'degraded' | 'backpressure' | 'blocked';

export interface LedgerCounts {
  retrying: number;
  waiting: number;
  uncertain: number;
  dead: number;
}

export interface DriveStatus {
  name: string;
  phase: Phase;
  /** Items in the source that the drive has yet to pass; null when the source cannot tell. */
  lag: number | null;
  next_due_at: string | null;
  last_error: Fault | null;
}

export interface AutomationStatus {
  name: string;
  kind: string;
  generation: number;
  subject: string;
  identity_generation: number;
  drives: DriveStatus[];
  ledger: LedgerCounts;
  receipts: number;
  delivered: number;
}

export type OpenState = keyof LedgerCounts;
export type ResolvedState = 'delivered' | 'skipped' | 'superseded' | 'discarded';
export type WaitingReason = 'rate_limited' | 'in_flight' | 'behind';

export interface LedgerEntry {
  item_key: string;
  delivery_key: string;
  drive: string;
  state: OpenState | ResolvedState;
  reason: WaitingReason | null;
  op: 'upsert' | 'delete';
  attempts: number;
  next_attempt_at: string | null;
  updated_at: string;
  /** When a resolved entry will be removed. */
  expires_at: string | null;
  error: Fault | null;
  /** Null once resolved, for a delete, and for an item that was too large to keep. */
  payload: Json;
}
