import { LRUCache } from 'lru-cache';
import { type Queryable, statement } from '#database/statement';
import { type Callable, Callables } from '#documents/callables';
import { parseJson } from '#expression/json';
import { compileWorkflow, type Graph } from './domain/graph.js';
import type { WorkflowDocument } from './domain/workflow.js';

const REVISION = statement<{ document: string }>(
  'workflow-revision',
  'select document from pawl.workflow_revisions where workflow_id = $1 and revision = $2',
);

/** Workflows, compiled once for each revision. */
export class Graphs {
  readonly #current: Callables<Graph>;
  readonly #revisions = new LRUCache<string, Graph>({
    max: 500,
    ignoreFetchAbort: true,
    fetchMethod: async (key) => {
      const [row] = await this.database.query(REVISION, key.split('@'));
      return row && compileWorkflow(parseJson(row.document) as WorkflowDocument);
    },
  });

  constructor(private readonly database: Queryable) {
    this.#current = new Callables(database, 'workflows', compileWorkflow);
  }

  /** Throws a `Problem` if the principal cannot run it. */
  current(principal: string, name: string): Promise<Callable<Graph>> {
    return this.#current.find(principal, name);
  }

  /** Undefined once the workflow is deleted. */
  revision(id: string, revision: number): Promise<Graph | undefined> {
    return this.#revisions.fetch(`${id}@${revision}`);
  }
}
