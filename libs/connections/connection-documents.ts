import type { Principal } from '#access/entities';
import type { StoredDocument } from '#client/answers';
import type { Database } from '#database/database';
import type { ApplyResult, DocumentType } from '#documents/document-type';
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

  /** `onChanged` lets the drives that had trouble with a connection try its new version. */
  constructor(
    database: Database,
    private readonly vault: Vault,
    private readonly onChanged: (name: string) => Promise<void>,
  ) {
    super(database);
  }

  async check({ name, type }: StoredDocument): Promise<Finding[]> {
    const stored = await this.get(name);
    const users = stored && stored.type !== type ? await usersOf(this.database, this.collection, name) : [];
    if (users.length === 0) return [];
    const message = `cannot change while the connection is used by ${users.join(', ')}; give the new one another name`;
    return [{ path: ['type'], code: 'in_use', message }];
  }

  async write(
    whole: StoredDocument,
    expected: ApplyResult,
    { name: owner }: Principal,
  ): Promise<ApplyResult> {
    if (expected === 'unchanged') return expected;
    const document = { ...whole, ...typeOf(whole).mask(whole).masked };
    const sealed = sealConnection(this.vault, whole);
    await this.database.transaction((transaction) =>
      saveResource(transaction, { collection: this.collection, owner, document, sealed }),
    );
    if (expected === 'changed') await this.onChanged(whole.name);
    return expected;
  }

  protected override whole({ name, sealed }: Resource): StoredDocument | null {
    return openConnection(this.vault, { name, sealed: sealed! });
  }
}
