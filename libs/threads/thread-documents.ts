import { lacksGrant, rankOf } from '#access/domain/level';
import type { Principal } from '#access/entities';
import { standingOf } from '#access/rights';
import type { Bus } from '#bus/bus';
import type { StoredDocument } from '#client/answers';
import type { Database } from '#database/database';
import type { Queryable } from '#database/statement';
import type { ApplyResult, Batch, DocumentType } from '#documents/document-type';
import type { Finding } from '#documents/domain/finding';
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

  /** Producers hold `write`, which must not let them open the thread to everyone or have its events removed. */
  async check(document: StoredDocument, _: Batch, { name: principal }: Principal): Promise<Finding[]> {
    const target = { collection: 'threads', name: document.name } as const;
    const standing = await standingOf(this.database, principal, target);
    if (!standing || standing.rank === rankOf('admin')) return [];
    const [stored] = await this.read([document.name]);
    return ['nats', 'retention']
      .filter((key) => stored?.[key] !== document[key])
      .map((key) => ({ path: [key], code: 'forbidden', message: lacksGrant(principal, 'admin', target) }));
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
