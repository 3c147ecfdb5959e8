import type { Principal } from '#access/entities';
import type { Bus } from '#bus/bus';
import type { StoredDocument } from '#client/answers';
import type { Database } from '#database/database';
import type { Queryable } from '#database/statement';
import type { ApplyResult, DocumentType } from '#documents/document-type';
import { ResourceDocuments } from '#documents/resource-documents';
import { saveResource } from '#documents/store/resources';
import { checkThread, type ThreadDocument } from './domain/thread.js';
import { forgetBatches } from './store/batches.js';
import { deleteThreadStream, ensureThreadStream } from './store/streams.js';

export class ThreadDocuments extends ResourceDocuments implements DocumentType {
  readonly collection = 'threads';
  readonly kinds = ['thread'];
  readonly validate = checkThread;

  constructor(
    database: Database,
    private readonly bus: Bus,
  ) {
    super(database);
  }

  /** An unchanged document still gets its stream back, should that have been lost. */
  async write(
    document: StoredDocument,
    expected: ApplyResult,
    { name: owner }: Principal,
  ): Promise<ApplyResult> {
    await this.database.transaction(async (transaction) => {
      if (expected !== 'unchanged')
        await saveResource(transaction, { collection: 'threads', owner, document });
      await ensureThreadStream(this.bus, document as ThreadDocument);
    });
    return expected;
  }

  protected override async discard(name: string, transaction: Queryable): Promise<void> {
    await forgetBatches(transaction, name);
    await deleteThreadStream(this.bus, name);
  }
}
