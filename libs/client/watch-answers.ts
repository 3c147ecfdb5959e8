/** The shapes of the routes that watch a system. Instants are ISO 8601 text in UTC. */
import type { Json } from '#expression/json';
import type { Fault, LedgerCounts, Level, List, OpenState, Phase, WaitingReason } from './answers.js';

/** What the caller may do with a resource. */
export interface Access {
  level: Level;
  owner: string;
}

export interface ServiceReplica {
  service: string;
  /** Its host's name and its process id. Null unless the caller is an operator. */
  instance: string | null;
  started_at: string;
}

export interface AutomationSummary {
  name: string;
  kind: string;
  /** That of its worst drive; `paused` only if all are. */
  phase: Phase;
  last_error: Fault | null;
  /** The names of its ports. */
  source: string | null;
  sink: string | null;
  /** As last sampled; null when the source cannot tell. */
  lag: number | null;
  delivered: number;
  ledger: LedgerCounts;
  /** Items delivered a second, in each ten seconds of the last five minutes, oldest first. */
  rates: number[];
}

/** Over all that the caller may read, whatever the search. */
export interface OverviewTotals {
  automations: number;
  /** Those that are blocked, degraded or full, or have dead or uncertain items. */
  ailing: number;
  paused: number;
  lag: number;
  ledger: LedgerCounts;
  rates: number[];
}

export interface Overview extends List<AutomationSummary> {
  totals: OverviewTotals;
}

export type OverviewFilter = 'all' | 'ailing' | 'paused';
export type ActivityWindow = '15m' | '1h' | '24h';

export interface ActivityPoint {
  /** The end of its period. */
  at: string;
  /** Items delivered a second during the period. */
  rate: number;
  /** At the period's end; null when the source cannot tell. */
  lag: number | null;
}

export interface Activity {
  /** Oldest first, and without gaps. */
  points: ActivityPoint[];
}

/** The open items of one state whose errors differ at most in the values that they quote. */
export interface LedgerCause {
  /** Selects them in the ledger's list, and in `replay` and `discard`. */
  cause: string;
  state: OpenState;
  count: number;
  /** These three are of the oldest item. */
  reason: WaitingReason | null;
  error: Fault | null;
  updated_at: string;
}

export interface StoredEvent {
  /** `<message>.<offset>`: the `after` that lists what came before it. */
  position: string;
  appended_at: string;
  type: string | null;
  key: string | null;
  id: string | null;
  op: 'upsert' | 'delete';
  /** For a malformed event, its text. */
  data: Json;
  /** Why an event that was published onto NATS is malformed. */
  error: Fault | null;
}
