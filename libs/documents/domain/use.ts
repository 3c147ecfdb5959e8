import type { Collection, Level } from '#client/answers';
import type { Path } from './finding.js';

/** A resource that a config names. It must exist, and cannot be deleted while it is named. */
export interface Reference {
  collection: Exclude<Collection, 'automations'>;
  name: string;
  /** For a connection, the type that it must have. */
  type?: string;
  /** Where the config names it. */
  path: Path;
}

/** A resource that a document names, and the grant that this takes: `read` to pull, `write` to deliver or call. */
export interface Use extends Reference {
  level: Level;
}
