import type { Principal } from '#access/entities';
import type { StoredDocument } from '#client/answers';
import type { Database } from '#database/database';
import type { Queryable } from '#database/statement';
import type { ApplyResult, Batch, DocumentType } from '#documents/document-type';
import type { Finding } from '#documents/domain/finding';
import { ResourceDocuments } from '#documents/resource-documents';
import { type Resource, saveResource, usersOf } from '#documents/store/resources';
import { openConnection, sealConnection } from './sealed.js';
import type { Vault } from './secrets.js';
import { checkConnection, typeOf } from './types.js';

export class ConnectionDocuments extends ResourceDocuments implements DocumentType {
  readonly collection = 'connections';
  readonly kinds = ['connection'];
  readonly validate = checkConnection;

  override readonly isForOperators = true;

  /** `onChanged` runs in the transaction that changes a connection. */
  constructor(
    database: Database,
    private readonly vault: Vault,
    private readonly onChanged: (transaction: Queryable, name: string) => Promise<unknown>,
  ) {
    super(database);
  }

  async check({ name, type }: StoredDocument, _: Batch, principal: Principal): Promise<Finding[]> {
    const [stored] = await this.read([name]);
    const users =
      stored && stored.type !== type && (await usersOf(this.database, this.collection, name, principal.name));
    if (!users) return [];
    const message = `cannot change while the connection is used by ${users}; give the new one another name`;
    return [{ path: ['type'], code: 'in_use', message }];
  }

  async write(
    whole: StoredDocument,
    expected: ApplyResult,
    { name: owner }: Principal,
  ): Promise<ApplyResult> {
    if (expected === 'unchanged') return expected;
    const resource = { owner, document: this.shown(whole), sealed: sealConnection(this.vault, whole) };
    await this.database.transaction(async (transaction) => {
      await saveResource(transaction, { collection: this.collection, ...resource });
      await this.onChanged(transaction, whole.name);
    });
    return expected;
  }

  protected override shown(whole: StoredDocument): StoredDocument {
    return { ...whole, ...typeOf(whole).mask(whole).masked };
  }

  protected override whole({ name, sealed }: Resource): StoredDocument | null {
    return openConnection(this.vault, { name, sealed: sealed! });
  }
}
