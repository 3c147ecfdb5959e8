import type { Schema } from '#documents/domain/schema';
import type { Json, JsonObject } from '#expression/json';
import type { Reference } from './port.js';

export interface MethodContext<Config = JsonObject> {
  config: Config;
  /** The variables of the step's `forEach`. */
  self: JsonObject;
  /** The same on every attempt. Hand it to whatever can drop a repeat. */
  idempotencyKey: string;
  /** The run's or the automation's id. */
  origin: string;
  /** Aborts when the attempt's time is up. */
  signal: AbortSignal;
  /** The client of a connection that `references` names. */
  connection<Client>(name: string): Client;
  /** Stores a new version of one of the model's records. It is committed when this resolves, unless `rollbackOnFailure`. */
  writeResource(name: string | number, attributes: Json): Promise<void>;
}

export interface ModelMethod<Config = JsonObject> {
  description?: string;
  /** The JSON Schema of its inputs. */
  inputs?: Schema;
  delivery?: 'at_least_once' | 'at_most_once';
  /** Its writes then appear together when it succeeds, or never. */
  rollbackOnFailure?: boolean;
  /** Answers with the step's output. What it throws fails the step; an error with `retry: true` is tried again. */
  run(inputs: JsonObject, context: MethodContext<Config>): Promise<Json | void> | Json | void;
}

/** Methods in TypeScript, for models that name this `type`. They run in the sink service. */
export interface ModelType<Config = JsonObject> {
  name: string;
  description: string;
  /** Of the model's `config`. Without it, the model takes none. */
  configSchema?: Schema;
  /** The connections that a config names. */
  references?(config: Config): Reference[];
  methods: Record<string, ModelMethod<Config>>;
}
