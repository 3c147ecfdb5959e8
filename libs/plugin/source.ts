import type { Fault } from '#client/answers';
import type { Json, JsonObject } from '#expression/json';
import type { Port, PortTraits } from './port.js';

export interface SourceItem {
  /** Names the change: the same on every read, different between changes. Letters, digits, `-` and `_`. */
  change: string;
  /** The producer's own id for the change, if it gave one. */
  id: string | null;
  /** The record, if the source knows it. */
  key: string | null;
  op: 'upsert' | 'delete';
  type: string | null;
  occurredAt: string;
  payload: Json;
  /** Set for input that could not be read, or is past `max_row_bytes`. Such an item is dead on arrival. */
  fault?: Fault;
}

/**
 * An item that is parsed only on demand, so that its tree dies young. Holding a page's trees until its commit
 * cost a seventh of the worker's time in garbage collection, and most of its memory.
 */
export interface PageItem {
  change: string;
  /** Gives the same each time. Null for input that turns out not to be for this reader. */
  load(): SourceItem | null;
}

export interface Page {
  items: PageItem[];
  /** Where the next pull starts. It may advance over input that yields no item. */
  cursor: Json;
  /** Whether the source already holds more. */
  more: boolean;
}

export interface Pull {
  /** Null at the very start. */
  cursor: Json;
  limit: number;
  /** A page may pass this by one item. */
  maxBytes: number;
  /** How long to wait for a first item when there is none. */
  waitMs: number;
  /** Aborts at the round's deadline, or when the drive is fenced. */
  signal: AbortSignal;
}

/**
 * An open source. Pulls never overlap. A pull from the same cursor gives the same items again, and as many
 * as the limits allow. One that cannot honour its cursor throws a blocking `DriveFault`, `source_gap`.
 */
export interface Pullable {
  pull(pull: Pull): Promise<Page>;
  close(): Promise<void>;
}

export interface SourceTraits extends PortTraits {
  /** An expression for the key of items that bring none. */
  keyExpression?: string;
  /** The thread whose appends wake the drive. */
  thread?: string;
}

export interface SourcePort<Config = JsonObject, Context = unknown> extends Port<Config, SourceTraits> {
  open(config: Config, context: Context): Pullable;
  /** The cursor of a newly installed drive; null if left out. */
  start?(config: Config, context: Context): Promise<Json>;
  /** How many items lie past the cursor. */
  lag?(config: Config, cursor: Json, context: Context): Promise<number>;
}
