import type { Finding, Path } from '#documents/domain/finding';
import type { Schema } from '#documents/domain/schema';
import type { Json, JsonObject } from '#expression/json';
import type { Outcome } from './outcome.js';
import type { PortUse } from './port.js';
import type { Cadence, Schedule } from './schedule.js';
import type { WriteItem } from './sink.js';

/** What expressions in a transform can see. */
export const TRANSFORM_VARIABLES = ['payload', 'item'] as const;
/** With `call` it also has `result`, and with `each` the element under its variable. */
export type TransformScope = { payload: Json; item: JsonObject; [variable: string]: Json };

export interface Declaration {
  /** May be left out if there are schedules. */
  source?: PortUse;
  sink: PortUse;
  /** For a polled source; every minute by default. */
  poll?: Cadence;
  /** Each has a drive of its own, whose occurrences pass through the same transform and sink. */
  schedules?: Schedule[];
  reconcile?: { every?: string; max_delete_ratio?: number };
  /** A model method whose answer the map sees as `result`, and where the document names it. */
  call?: { model: string; method: string; path: Path };
  onDelete?: 'delete' | 'skip' | 'map';
  onFiltered?: 'skip' | 'delete';
  /** The fields of every mapped record, if the document fixes them, and where it does. */
  fields: { names: string[]; path: Path } | null;
  /** Where the document gives each port's config, for error messages. By default `source.config` and `sink.config`. */
  places?: { source?: Path; sink?: Path };
}

/** Pure, and compiled once for a document. A function that throws fails its item, which is then dead. */
export interface Transform {
  accepts(scope: TransformScope): boolean;
  map(scope: TransformScope): Json;
  /** The inputs of the declared `call`. */
  callInputs?: (scope: TransformScope) => Json;
  /** Makes `map` run for each element of a list. `key` names an element from one change to the next. */
  each?: { variable: string; list: (scope: TransformScope) => Json; key?: (scope: TransformScope) => Json };
  /** One field of the mapped record, so that an item whose `map` failed can still name its record. */
  field?(scope: TransformScope, name: string): Json | undefined;
  /** The expression behind a field, so that the engine can tell when and how a record's key is worked out. */
  expressionOf?(name: string): string;
}

export interface Answer {
  deliveryKey: string;
  outcome: Outcome;
}

export interface RoundContext {
  /** Sends items to the declared sink, under the round's fence and deadline. At most once a round, and
   * for an at-most-once sink with exactly the round's inputs. */
  write(items: readonly WriteItem[]): Promise<Outcome[]>;
}

export interface ActionResult {
  /** What the caller is answered. */
  outcome?: JsonObject;
  /** Items for the main drive, which transforms and delivers them like any from its source. */
  items?: { payload: Json; key?: string; type?: string }[];
}

/** A command of a kind's own. It takes a `write` grant and a place in the automation's command stream. */
export interface Action<Document = JsonObject> {
  description: string;
  /** The JSON Schema of its input. */
  input: Schema;
  /** Pure. It throws to refuse the command. */
  run(input: JsonObject, document: Document): ActionResult;
}

/** A kind says what an automation does with its items. The engine does all pulling, retrying and storing. */
export interface AutomationKind<Document = JsonObject> {
  name: string;
  description: string;
  /** The kind's own keys in a document, beside those of every automation. They may carry `x-authority: subject`. */
  inputs: { properties: Record<string, Schema>; required: string[] };
  /** By name, which may not be that of a control. */
  actions?: Record<string, Action<Document>>;
  /** Pure checks that the schema cannot express. */
  validate?(document: Document): Finding[];
  declare(document: Document): Declaration;
  transform(document: Document): Transform;
  /** Answers each input exactly once. A missing, repeated or unknown key blocks the drive. */
  consume(inputs: readonly WriteItem[], round: RoundContext): Promise<Answer[]>;
}
