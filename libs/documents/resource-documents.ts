import type { Principal } from '#access/entities';
import { notFound, nounOf } from '#access/domain/level';
import { requireLevel } from '#access/rights';
import type { StoredDocument } from '#client/answers';
import { Problem } from '#client/problem';
import type { Database } from '#database/database';
import { type Queryable, WITHOUT_TIME_LIMIT } from '#database/statement';
import type { Difference } from './document-type.js';
import { changesBetween, shownAs } from './domain/changes.js';
import type { Use } from './domain/use.js';
import {
  deleteResource,
  documentOf,
  findResource,
  lockResource,
  saveResource,
  type Resource,
  type ResourceCollection,
  resourcesByName,
} from './store/resources.js';
import { holdResources, saveUses } from './store/uses.js';

/** What all documents but automations have in common. */
export abstract class ResourceDocuments {
  abstract readonly collection: ResourceCollection;
  readonly isForOperators: boolean = false;

  constructor(protected readonly database: Database) {}

  async diff(document: StoredDocument): Promise<Difference> {
    const stored = await findResource(this.database, this.collection, document.name);
    if (!stored) return { result: 'created' };
    const changes = changesBetween(this.whole(stored) ?? {}, document);
    if (changes.length === 0) return { result: 'unchanged' };
    return { result: 'changed', changes: shownAs(changes, documentOf(stored), this.shown(document)) };
  }

  async read(names: string[]): Promise<StoredDocument[]> {
    return (await resourcesByName(this.database.entities, this.collection, names)).map((each) =>
      documentOf(each),
    );
  }

  async delete(name: string, principal: Principal): Promise<object> {
    const { collection } = this;
    await this.database.transaction(async (transaction) => {
      await requireLevel(transaction, principal.name, 'admin', { collection, name });
      if (this.isForOperators && !principal.operator) {
        throw new Problem(403, 'forbidden', `Only an operator may delete a ${nounOf(collection)}.`);
      }
      const resource = await lockResource(transaction, collection, name);
      if (!resource) throw notFound(collection, name);
      await this.assertDeletable?.(resource, transaction);
      await transaction.query(WITHOUT_TIME_LIMIT);
      await deleteResource(transaction, collection, name, principal.name);
      await this.discard?.(name, transaction);
    });
    return { kind: nounOf(collection), name, result: 'deleted' };
  }

  /** Stores a document that names other resources, which then cannot be deleted. */
  protected saveWithUses(
    document: StoredDocument,
    { name: owner }: Principal,
    uses: readonly Use[],
    also?: (transaction: Queryable, saved: Resource) => Promise<unknown>,
  ): Promise<void> {
    return this.database.transaction(async (transaction) => {
      const saved = await saveResource(transaction, { collection: this.collection, owner, document });
      await holdResources(transaction, uses);
      await saveUses(transaction, 'resource_uses', saved.id, uses);
      await also?.(transaction, saved);
    });
  }

  /** Throws if more than other documents depends on it. */
  protected assertDeletable?(resource: Resource, transaction: Queryable): Promise<void>;

  /** The document as it was applied, secrets included; null if it can no longer be read. */
  protected whole(stored: Resource): StoredDocument | null {
    return documentOf(stored);
  }

  /** The document as it may be stored in the clear and shown. */
  protected shown(document: StoredDocument): StoredDocument {
    return document;
  }

  /** Removes what the resource keeps beside its document. */
  protected discard?(name: string, transaction: Queryable): Promise<void>;
}
