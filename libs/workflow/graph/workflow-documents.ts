import type { Principal } from '#access/entities';
import type { StoredDocument } from '#client/answers';
import { Problem } from '#client/problem';
import type { Database } from '#database/database';
import { type Queryable, replanned } from '#database/statement';
import { checkUses } from '#documents/check-uses';
import type { ApplyResult, Batch, DocumentType } from '#documents/document-type';
import type { Finding } from '#documents/domain/finding';
import { ResourceDocuments } from '#documents/resource-documents';
import type { Resource } from '#documents/store/resources';
import { checkMethods } from '#models/model-documents';
import type { Catalog } from '#plugin/catalog';
import { checkWorkflow, compileWorkflow } from './domain/graph.js';
import type { WorkflowDocument } from './domain/workflow.js';

const KEEP_REVISION = replanned('insert into pawl.workflow_revisions values ($1, $2, $3)');
const UNFINISHED = replanned<{ id: string }>(
  'select id from pawl.runs where workflow_id = $1 and finished_at is null limit 1',
);

export class WorkflowDocuments extends ResourceDocuments implements DocumentType {
  readonly collection = 'workflows';
  readonly kinds = ['workflow'];
  readonly validate = checkWorkflow;

  constructor(
    database: Database,
    private readonly catalog: Catalog,
  ) {
    super(database);
  }

  async check(document: StoredDocument, batch: Batch, principal: Principal): Promise<Finding[]> {
    const { uses, methods } = compileWorkflow(document as WorkflowDocument).expressions;
    const findings = await checkUses(this.database, principal.name, uses, batch);
    const refused = new Set(
      uses.filter(({ path }) => findings.some((each) => each.path === path)).map(({ name }) => name),
    );
    const visible = methods.filter(({ model }) => !refused.has(model));
    return [...findings, ...(await checkMethods(this.database, this.catalog, visible, batch))];
  }

  /** Each revision is kept, because a run goes on with the one that it started with. */
  async write(document: StoredDocument, expected: ApplyResult, principal: Principal): Promise<ApplyResult> {
    if (expected === 'unchanged') return expected;
    const { uses } = compileWorkflow(document as WorkflowDocument).expressions;
    await this.saveWithUses(document, principal, uses, (transaction, saved) =>
      transaction.query(KEEP_REVISION, [saved.id, saved.revision, saved.document]),
    );
    return expected;
  }

  protected override async assertDeletable({ id, name }: Resource, transaction: Queryable): Promise<void> {
    const [run] = await transaction.query(UNFINISHED, [id]);
    if (!run) return;
    throw new Problem(
      409,
      'in_use',
      `The workflow "${name}" has unfinished runs, such as ${run.id}. Cancel those first.`,
    );
  }
}
