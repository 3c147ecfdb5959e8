import type { StoredDocument } from '#client/answers';
import type { Database } from '#database/database';
import { canonicalJson } from '#expression/json';
import type { ApplyResult } from './document-type.js';
import {
  deleteResource,
  documentOf,
  findResource,
  listResources,
  type Resource,
  type ResourceCollection,
} from './store/resources.js';

/** What threads and connections have in common as documents. */
export abstract class ResourceDocuments {
  abstract readonly collection: ResourceCollection;

  constructor(protected readonly database: Database) {}

  async diff(document: StoredDocument): Promise<ApplyResult> {
    const stored = await findResource(this.database, this.collection, document.name);
    if (!stored) return 'created';
    return canonicalJson(this.whole(stored)) === canonicalJson(document) ? 'unchanged' : 'changed';
  }

  async get(name: string): Promise<StoredDocument | undefined> {
    const stored = await findResource(this.database, this.collection, name);
    return stored && documentOf(stored);
  }

  async list(after: string, limit: number): Promise<StoredDocument[]> {
    const stored = await listResources(this.database.entities, this.collection, after, limit);
    return stored.map((each) => documentOf(each));
  }

  async delete(name: string): Promise<object> {
    await this.database.transaction(async (transaction) => {
      await deleteResource(transaction, this.collection, name);
      await this.discard?.(name, transaction);
    });
    return { kind: this.collection.slice(0, -1), name, result: 'deleted' };
  }

  /** The document as it was applied, secrets included; null if it can no longer be read. */
  protected whole(stored: Resource): StoredDocument | null {
    return documentOf(stored);
  }

  /** Removes what the resource keeps beside its document. */
  protected discard?(name: string, transaction: Pick<Database, 'query'>): Promise<void>;
}
