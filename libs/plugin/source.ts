import type { Fault } from '#client/answers';
import type { Finding } from '#documents/domain/finding';
import type { Json, JsonObject } from '#expression/json';
import type { Port, PortTraits } from './port.js';

export interface SourceItem {
  /** Names the change: the same on every read, different between changes, and never twice in a page. Letters, digits, `-` and `_`. */
  change: string;
  /** The producer's own id for the change, if it gave one. */
  id: string | null;
  /** The record, if the source knows it. */
  key: string | null;
  op: 'upsert' | 'delete';
  type: string | null;
  occurredAt: string;
  payload: Json;
  /**
   * For a source that cannot tell what has changed: a short digest of the record's content, given with a `key`.
   * The engine remembers the last one of each record, and drops an item that repeats it.
   */
  fingerprint?: string;
  /** Set if `key` only stands for the content, for want of a real one. A sink's own key then names the record. */
  isKeyedByContent?: boolean;
  /** The W3C trace that the change belongs to. */
  traceparent?: string;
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
  /** Whether the source already holds more. For a polled source, false ends the poll. */
  more: boolean;
  /** With `more` false: when to pull again, whatever the cadence says. The engine does the waiting. */
  againInMs?: number;
  /** Records have vanished without an item for each. Such a page has no items, and starts a reconcile pass. */
  truncated?: true;
}

/** A part of a listing of all the keys that a source holds now, each as its items give it. */
export interface KeyPage {
  keys: string[];
  cursor: Json;
  /** True only once the listing is whole. One that is cut short or loops throws instead. */
  done: boolean;
  /** How long to wait before the next part. */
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
  /** For a source whose traits say `listsKeys`. Each listing starts from a null cursor. */
  pullKeys?(pull: Pull): Promise<KeyPage>;
  /** For a source whose items all have fingerprints, and whose polls may pass over a record: the cursor from which the next reads all. */
  reread?(cursor: Json): Json;
  /** Everything up to this cursor is committed. A pull's cursor may not be, since the engine reads ahead. */
  committed?(cursor: Json): void;
  close(): Promise<void>;
}

export interface SourceTraits extends PortTraits {
  /** An expression for the key of items that bring none. */
  keyExpression?: string;
  /** The thread whose appends wake the drive. */
  thread?: string;
  /**
   * How a source that no thread wakes is read. `polled`: at the sync's `poll` cadence. `listening`: it stays open,
   * and its pulls wait for news. With neither, each last page must give `againInMs`.
   */
  pace?: 'polled' | 'listening';
  /** Whether it has `pullKeys`, which `reconcile` needs. */
  listsKeys?: boolean;
  /** The `type` of every item, if the config fixes it. */
  itemType?: string;
}

/** Where a drive starts: at the oldest item, after the newest, or at an instant in epoch milliseconds. */
export type StartPoint = 'start' | 'now' | number;

/** What a source can reach. It should ask only about resources that its traits name. */
export interface SourceContext {
  /** The client of a connection that the traits name. `start` and `lag` run where there is none. */
  connection<Client>(name: string): Client;
  /**
   * Names one drive's reading of the source, in 16 hexadecimal digits, until it starts over. Null for a check, a
   * sample or a listing of keys, which must leave nothing behind in the source.
   */
  reader: string | null;
  /** Who reads: the execution subject, or the caller. */
  principal: string;
  /** The last message of a thread and when it was stored, in epoch milliseconds; null if it has had none. */
  threadTail(thread: string): Promise<{ seq: number; at: number } | null>;
}

export interface SourcePort<Config = JsonObject, Context = SourceContext> extends Port<Config, SourceTraits> {
  open(config: Config, context: Context): Pullable;
  /** Compares the config with the real source, and changes nothing. */
  check?(config: Config, context: Context): Promise<Finding[]>;
  /** Removes what a `reader` that has ended left in the source. It is repeated until it passes, and once more later. */
  retire?(config: Config, context: Context): Promise<void>;
  /** The cursor of a new drive or, with `from`, of a resync or a sample. Without this method it is null. */
  start?(config: Config, context: Context, from?: StartPoint): Promise<Json>;
  /** The JSON Schema of the payloads, or null. */
  outputSchema?(config: Config, context: Context): Promise<Json>;
  /** How many items lie past the cursor, or null if that is not known. */
  lag?(config: Config, cursor: Json, context: Context): Promise<number | null>;
}
