import type { Principal } from '#access/entities';
import type { ApplyAnswer, Collection, StoredDocument } from '#client/answers';
import type { JsonObject } from '#expression/json';
import type { Finding } from './domain/finding.js';

export type ApplyResult = ApplyAnswer['items'][number]['result'];

export type Difference = Pick<ApplyAnswer['items'][number], 'result' | 'changes'>;

/** The documents of one apply, so that they can name each other in any order. */
export interface Batch {
  /** A document of this apply, and whether it passed its own checks. */
  find(collection: Collection, name: string): { document: StoredDocument; isValid: boolean } | undefined;
}

/** What the check, diff and write pipeline needs to know about the documents of one collection. */
export interface DocumentType {
  collection: Collection;
  kinds: readonly string[];
  /** Whether only operators may declare and delete them. */
  isForOperators?: boolean;
  /** Pure checks of the document alone. The methods below see only documents that passed. */
  validate(document: JsonObject): Finding[];
  /** Checks against other documents and the outside world. Writes nothing. */
  check?(document: StoredDocument, batch: Batch, principal: Principal): Promise<Finding[]>;
  diff(document: StoredDocument): Promise<Difference>;
  /** Resolves once the document is in force. Safe to repeat, and called for unchanged documents too. */
  write(document: StoredDocument, expected: ApplyResult, principal: Principal): Promise<ApplyResult>;
  /** Those that exist, in order of name, with secrets masked. */
  read(names: string[]): Promise<StoredDocument[]>;
  /** Checks the principal's rights itself. */
  delete(name: string, principal: Principal, requestId?: string): Promise<object>;
}
