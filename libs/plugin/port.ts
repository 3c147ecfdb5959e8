import type { Finding } from '#documents/domain/finding';
import type { Schema } from '#documents/domain/schema';
import type { Reference } from '#documents/domain/use';
import type { JsonObject } from '#expression/json';

export type { Reference };

export interface PortTraits {
  references: Reference[];
  /** When it changes, a source starts over, and a sink's receipts are retired. */
  identity: string;
}

/** A port and its config, as a document gives them. */
export type PortUse = { port: string; config: JsonObject };

export interface Port<Config, Traits extends PortTraits> {
  name: string;
  description: string;
  configSchema: Schema;
  /** Pure checks that the schema cannot express, such as those of expressions. */
  validate?(config: Config): Finding[];
  /** Pure. Called only with a config that passed the schema. */
  describe(config: Config): Traits;
}
