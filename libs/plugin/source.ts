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
  /** When to pull again, for a source that no thread wakes. The engine does the waiting. */
  againInMs?: number;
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
  /** The `type` of every item, if the config fixes it. */
  itemType?: string;
}

/** Where a drive starts: at the oldest item, after the newest, or at an instant in epoch milliseconds. */
export type StartPoint = 'start' | 'now' | number;

/** What a source can reach. It should ask only about resources that its traits name. */
export interface SourceContext {
  /** The last message of a thread and when it was stored, in epoch milliseconds; null if it has had none. */
  threadTail(thread: string): Promise<{ seq: number; at: number } | null>;
}

export interface SourcePort<Config = JsonObject, Context = SourceContext> extends Port<Config, SourceTraits> {
  open(config: Config, context: Context): Pullable;
  /** The cursor of a new drive or, with `from`, of a resync or a sample. Without this method it is null. */
  start?(config: Config, context: Context, from?: StartPoint): Promise<Json>;
  /** The JSON Schema of the payloads, or null. */
  outputSchema?(config: Config, context: Context): Promise<Json>;
  /** How many items lie past the cursor. */
  lag?(config: Config, cursor: Json, context: Context): Promise<number>;
}
