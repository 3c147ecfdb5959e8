import type { Principal } from '#access/entities';
import type { ApplyAnswer, Collection, StoredDocument } from '#client/answers';
import type { JsonObject } from '#expression/json';
import type { Finding } from './domain/finding.js';

export type ApplyResult = ApplyAnswer['items'][number]['result'];

/** The documents of one apply, so that they can name each other in any order. */
export interface Batch {
  /** A document of this apply, and whether it passed its own checks. */
  find(collection: Collection, name: string): { document: StoredDocument; isValid: boolean } | undefined;
}

/** What the check, diff and write pipeline needs to know about the documents of one collection. */
export interface DocumentType {
  collection: Collection;
  kinds: readonly string[];
  /** Pure checks of the document alone. The methods below see only documents that passed. */
  validate(document: JsonObject): Finding[];
  /** Checks against other documents and the outside world. Writes nothing. */
  check?(document: StoredDocument, batch: Batch): Promise<Finding[]>;
  diff(document: StoredDocument): Promise<ApplyResult>;
  /** Resolves once the document is in force. Safe to repeat, and called for unchanged documents too. */
  write(document: StoredDocument, expected: ApplyResult, principal: Principal): Promise<ApplyResult>;
  get(name: string): Promise<StoredDocument | undefined>;
  /** In order of name. */
  list(after: string, limit: number): Promise<StoredDocument[]>;
  delete(name: string, principal: Principal, requestId?: string): Promise<object>;
}
