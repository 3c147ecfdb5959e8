import type { Fault } from '#client/answers';
import type { Finding } from '#documents/domain/finding';
import type { JsonObject } from '#expression/json';
import type { Outcome } from './outcome.js';
import type { Port, PortTraits } from './port.js';

export const DELIVERY_MODES = ['exactly_once', 'at_least_once', 'at_most_once'] as const;
export const INPUT_SHAPES = ['record', 'content'] as const;
export const OPERATIONS = ['upsert', 'delete'] as const;
export const BATCHINGS = ['page', 'item'] as const;

export type Delivery = (typeof DELIVERY_MODES)[number];
export type Operation = (typeof OPERATIONS)[number];

export interface WriteItem {
  deliveryKey: string;
  /** The record. */
  key: string;
  op: Operation;
  /** The mapped record as JSON text, with every number exact; `null` for a delete. */
  body: string;
  /** The record's keys, or null if it is no object. Items in a row that have the same keys share the list. */
  fields: readonly string[] | null;
  /**
   * Where the record lies in the destination: the `ref` that it gave, or the mapped key when that is not `key`. With
   * `each` and neither of those, the JSON array of the record's key and the element's.
   */
  ref: string | null;
  /** JSON text of `{ payload, item }`, and with `each` of `element`, for a sink whose traits ask for it. */
  source: string | null;
  /** The W3C trace that the change belongs to, for a destination that can take it. */
  traceparent?: string;
}

export interface WriteCall {
  /** The automation's id, or the stable name of another producer. */
  origin: string;
  /** The execution subject. */
  principal: string;
  /** Equal for writes that must not overtake each other: those of one drive. */
  lane: string;
  /** Once it aborts, start nothing new and answer `not_sent`; what is under way may finish. */
  stop: AbortSignal;
  /** Time until the round's deadline. No wait may outlast it. */
  timeLeftMs(): number;
  /** Throws if a newer round or a command has overtaken this write. */
  fence(): Promise<void>;
}

/**
 * An open sink. `write` answers each item, in order. When a change is not final (see `isFinal`), the later
 * changes of its record in that call are `not_sent`. It throws `DriveFault` when no item can pass.
 */
export interface Writable {
  write(items: readonly WriteItem[], call: WriteCall): Promise<Outcome[]>;
  /** With `item` batching, how many calls may run at once. */
  concurrency?: number;
  /** Whether `write` itself awaits `call.fence()` before it acts. If not, the host does so first. */
  checksFence?: boolean;
}

export interface SinkTraits extends PortTraits {
  /** The fields of the mapped record that name it, for a destination that keeps one record per key. */
  keyFields?: readonly string[];
  /** Whether a later change replaces an earlier one in the destination. `keyFields` and `givesRefs` imply it. */
  keepsOnePerKey?: boolean;
  /**
   * Whether deliveries answer with a `ref`. The engine keeps it in a receipt and gives it to the record's later
   * changes, which wait until it has. A delivery that answers with none keeps the one it was given.
   */
  givesRefs?: boolean;
  /** The port's operations that this config allows, if not all. */
  operations?: readonly Operation[];
  /** Whether writes need `source`. */
  seesSource?: boolean;
}

export interface SinkContext {
  /** The client of a connection that the traits name. */
  connection<Client>(name: string): Client;
  /** The fields of every mapped record, or null when they are known only record by record. */
  fields: readonly string[] | null;
}

/** A finding's path starts at the config, unless it is about one mapped `field`. */
export type SinkFinding = Finding & { field?: string };

export interface Rehearsal {
  /** For each item, why it would be refused, or null. */
  refusals: (Fault | null)[];
  /** The fields that the destination takes, or null if it takes any. */
  fields: string[] | null;
}

export interface SinkPort<Config = JsonObject, Context = SinkContext> extends Port<Config, SinkTraits> {
  delivery: Delivery;
  input_shape: (typeof INPUT_SHAPES)[number];
  /** Items with another operation are skipped. */
  operations: readonly Operation[];
  /** `page`: one call takes a whole page. `item`: one item a call, concurrent across records. */
  batching: (typeof BATCHINGS)[number];
  /** Compares the config with the real destination, and writes nothing. */
  check?(config: Config, context: Context): Promise<SinkFinding[]>;
  /** Says what a write of the items would meet, as far as can be told without writing. */
  rehearse?(config: Config, context: Context, items: readonly WriteItem[]): Promise<Rehearsal>;
  open(config: Config, context: Context): Writable;
}

/** What expressions in a sink's config can see. */
export const SINK_VARIABLES = ['payload', 'item', 'record', 'ref', 'element'] as const;
