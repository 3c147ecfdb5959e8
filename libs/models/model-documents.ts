import type { Principal } from '#access/entities';
import type { StoredDocument } from '#client/answers';
import type { Database } from '#database/database';
import type { Queryable } from '#database/statement';
import { checkUses, upcoming } from '#documents/check-uses';
import type { ApplyResult, Batch, DocumentType } from '#documents/document-type';
import type { Finding } from '#documents/domain/finding';
import { ResourceDocuments } from '#documents/resource-documents';
import type { JsonObject } from '#expression/json';
import type { Catalog } from '#plugin/catalog';
import { checkModel, compileModel, methodFault, type Model } from './domain/compile-model.js';
import type { MethodUse } from './domain/expressions.js';
import type { ModelDocument } from './domain/model.js';

export class ModelDocuments extends ResourceDocuments implements DocumentType {
  readonly collection = 'models';
  readonly kinds = ['model'];

  constructor(
    database: Database,
    private readonly catalog: Catalog,
  ) {
    super(database);
  }

  validate(document: JsonObject): Finding[] {
    return checkModel(this.catalog, document);
  }

  check(document: StoredDocument, batch: Batch, principal: Principal): Promise<Finding[]> {
    return checkUses(this.database, principal.name, this.#usesOf(document), batch);
  }

  async write(document: StoredDocument, expected: ApplyResult, principal: Principal): Promise<ApplyResult> {
    if (expected !== 'unchanged') await this.saveWithUses(document, principal, this.#usesOf(document));
    return expected;
  }

  #usesOf(document: StoredDocument) {
    return compileModel(this.catalog, document as ModelDocument).expressions.uses;
  }
}

/** Whether the models have these methods. Call it once the caller is known to see the models. */
export async function checkMethods(
  on: Queryable,
  catalog: Catalog,
  uses: readonly MethodUse[],
  batch: Batch,
) {
  const models = new Map<string, Model | undefined>();
  const findings: Finding[] = [];
  for (const use of uses) {
    if (!models.has(use.model)) {
      const document = await upcoming<ModelDocument>(on, batch, 'models', use.model);
      models.set(use.model, document && compileModel(catalog, document));
    }
    const fault = models.get(use.model) && methodFault(models.get(use.model)!, use);
    if (fault) findings.push({ path: use.path, ...fault });
  }
  return findings;
}
