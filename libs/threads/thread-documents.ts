import { lacksGrant, rankOf } from '#access/domain/level';
import type { Principal } from '#access/entities';
import { standingOf } from '#access/rights';
import type { Bus } from '#bus/bus';
import type { StoredDocument } from '#client/answers';
import { MASK } from '#connections/domain/masking';
import type { Vault } from '#connections/secrets';
import type { Database } from '#database/database';
import type { Queryable } from '#database/statement';
import type { ApplyResult, Batch, DocumentType } from '#documents/document-type';
import type { Finding } from '#documents/domain/finding';
import { ResourceDocuments } from '#documents/resource-documents';
import { findResource, type Resource, saveResource } from '#documents/store/resources';
import { canonicalJson, parseJson, stringifyJson } from '#expression/json';
import { checkThread, type ThreadDocument } from './domain/thread.js';
import { forgetBatches } from './store/batches.js';
import { deleteThreadStream, ensureThreadStream } from './store/streams.js';

/** A thread that has a webhook, with its secret. Null if it was sealed under another key. */
export function openThread(vault: Vault, { name, sealed }: Pick<Resource, 'name' | 'sealed'>) {
  const text = vault.open(`threads/${name}`, sealed!);
  return text === null ? null : (parseJson(text) as ThreadDocument & StoredDocument);
}

export class ThreadDocuments extends ResourceDocuments implements DocumentType {
  readonly collection = 'threads';
  readonly kinds = ['thread'];
  readonly validate = checkThread;

  constructor(
    database: Database,
    private readonly bus: Bus,
    private readonly vault: Vault,
  ) {
    super(database);
  }

  /** Producers hold `write`, which must not let them open the thread to everyone or have its events removed. */
  async check(document: StoredDocument, _: Batch, { name: principal }: Principal): Promise<Finding[]> {
    const target = { collection: 'threads', name: document.name } as const;
    const standing = await standingOf(this.database, principal, target);
    if (!standing || standing.rank === rankOf('admin')) return [];
    const resource = await findResource(this.database, 'threads', document.name);
    const stored = resource && (this.whole(resource) ?? super.whole(resource));
    return ['nats', 'retention', 'webhook']
      .filter((key) => canonicalJson(stored?.[key]) !== canonicalJson(document[key]))
      .map((key) => ({ path: [key], code: 'forbidden', message: lacksGrant(principal, 'admin', target) }));
  }

  /** An unchanged document still gets its stream back, should that have been lost. */
  async write(
    document: StoredDocument,
    expected: ApplyResult,
    { name: owner }: Principal,
  ): Promise<ApplyResult> {
    await this.database.transaction(async (transaction) => {
      if (expected !== 'unchanged') {
        const sealed = document.webhook
          ? this.vault.seal(`threads/${document.name}`, stringifyJson(document))
          : undefined;
        await saveResource(transaction, {
          collection: 'threads',
          owner,
          document: this.shown(document),
          sealed,
        });
      }
      await ensureThreadStream(this.bus, document as ThreadDocument);
    });
    return expected;
  }

  protected override shown(document: StoredDocument): StoredDocument {
    const { webhook } = document as ThreadDocument;
    return webhook ? { ...document, webhook: { ...webhook, secret: MASK } } : document;
  }

  protected override whole(stored: Resource): StoredDocument | null {
    return stored.sealed ? openThread(this.vault, stored) : super.whole(stored);
  }

  protected override async discard(name: string, transaction: Queryable): Promise<void> {
    await forgetBatches(transaction, name);
    await deleteThreadStream(this.bus, name);
  }
}
