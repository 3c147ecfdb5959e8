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
  /** With a refused document: `invalid_document`, `forbidden`, `authority_required` or `not_found`. */
  errors?: DocumentFinding[];
  /** With a failed append: how many events were stored before it failed. */
  appended?: number;
  /** With `invalid_event`: the event's index in the body, from 0, and its line, from 1. */
  index?: number;
  line?: number;
}

/** One value that an apply would change. Secrets are masked. A side that is left out did not have the value. */
export interface Change {
  path: (string | number)[];
  before?: Json;
  after?: Json;
}

export interface ApplyAnswer {
  /** `changes` comes with a dry run, for a changed document. */
  items: { kind: string; name: string; result: 'created' | 'changed' | 'unchanged'; changes?: Change[] }[];
  /** What could not be checked, such as a table in a database that is down. */
  warnings: DocumentFinding[];
}

export type Collection = 'automations' | 'threads' | 'connections' | 'workflows' | 'models';

/** A stored document as it was applied, with its secrets masked. */
export type StoredDocument = JsonObject & { kind: string; name: string };

export interface DeleteAnswer {
  kind: string;
  name: string;
  result: 'deleted';
}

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
   * `pause`, `resume` and `run_now`: `{ drives }`. `resync`: `{ from }`.
   * `set_execution_identity`: `{ subject, identity_generation }`. An action: its own.
   * `replay`: `{ replayed }`. `discard`: `{ discarded }`.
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
  /** For a timer, up to five. */
  next_firings: string[];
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
  /** What needs a person. */
  issues: HealthIssue[];
}

export type OpenState = keyof LedgerCounts;
export type ResolvedState = 'delivered' | 'skipped' | 'superseded' | 'discarded';
export type WaitingReason = 'rate_limited' | 'in_flight' | 'calling' | 'behind';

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

export interface HistoryEntry {
  request_id: string;
  command: string;
  input: JsonObject;
  principal: string;
  state: 'applied' | 'pending' | 'refused';
  generation: number | null;
  /** For a refused command, its problem. */
  outcome: JsonObject | null;
  created_at: string;
}

export interface HealthIssue {
  code:
    | 'service_down'
    | 'drive_blocked'
    | 'drive_overdue'
    | 'drive_degraded'
    | 'drive_backpressure'
    | 'command_stuck'
    | 'uncertain_items'
    | 'dead_items';
  /** Null for an issue of the whole system. */
  automation: string | null;
  drive: string | null;
  /** What is wrong, and what to do. */
  message: string;
  remedy: string;
}

export interface Health {
  healthy: boolean;
  /** Worst first, and at most 1,000. */
  issues: HealthIssue[];
}

export type Level = 'read' | 'write' | 'admin';

export interface PrincipalEntry {
  name: string;
  operator: boolean;
}

/** The only time that a token is shown. */
export interface IssuedToken {
  /** The principal. */
  name: string;
  token: string;
  token_id: string;
}

export interface TokenEntry {
  token_id: string;
  created_at: string;
  revoked_at: string | null;
}

export interface RevokeAnswer {
  revoked: number;
}

export interface Grant {
  principal: string;
  /** Null once it is taken away. */
  level: Level | null;
}

export interface GrantList extends List<Grant> {
  owner: string;
}

export interface CatalogCommand {
  name: string;
  description: string;
  /** The grant that it takes. */
  level: Level;
  needs_request_id: boolean;
  input_schema: JsonObject;
}

export interface CatalogKind {
  name: string;
  description: string;
  /** The JSON Schema of a whole document of this kind. */
  input_schema: JsonObject;
  controls: CatalogCommand[];
  actions: CatalogCommand[];
}

export interface CatalogPort {
  name: string;
  role: 'source' | 'sink';
  description: string;
  config_schema: JsonObject;
  /** For sinks. */
  delivery?: string;
  input_shape?: string;
  operations?: string[];
}

export interface CatalogModelType {
  name: string;
  description: string;
  config_schema: JsonObject | null;
  methods: { name: string; description: string; input_schema: JsonObject | null }[];
}

export interface CatalogAnswer {
  kinds: CatalogKind[];
  ports: CatalogPort[];
  model_types: CatalogModelType[];
}

export interface SamplesAnswer {
  samples: Json[];
  /** The JSON Schema of the payloads, if the source declares one. */
  output_schema: Json;
}

/** Exactly one of the three is given. An error that the destination would raise comes with the `record`. */
export interface PreviewResult {
  output?: Json;
  skipped?: true;
  error?: Fault & { record?: Json };
}

export interface PreviewAnswer {
  /** The payloads that were given, or else read from the source. */
  samples: Json[];
  /** One for each sample. */
  results: PreviewResult[];
  /** Field: expression, from the samples and the destination's columns. */
  suggested_map: Record<string, string>;
  firings: { schedule: string; due_at: string }[];
  /** What would keep the document from being applied as it is, or could not be checked. */
  warnings: DocumentFinding[];
}
