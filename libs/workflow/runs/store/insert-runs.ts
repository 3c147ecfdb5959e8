import type { RunStatus } from '#client/run-answers';
import { Parameters, type Queryable, replanned, statement, tableOf } from '#database/statement';
import { RUNS_ROLE } from '../domain/run.js';
import { isAmong } from './sql.js';

export interface NewRun {
  id: string;
  workflowId: string;
  revision: number;
  principal: string;
  requestId: string | null;
  fingerprint: string | null;
  parent: string | null;
  startedAt: string;
  /** The text of `run_started`. */
  event: string;
}

/** The run that a request has: its own, or the one that an earlier request with its id made. */
export interface Requested {
  id: string;
  status: RunStatus;
  principal: string;
  fingerprint: string | null;
}

const EARLIER = replanned<Requested & { n: number }>(
  `select n, run.* from unnest($1::uuid[], $2::text[]) with ordinality given (workflow, request, n), lateral
     (select id, status, principal, fingerprint from pawl.runs where workflow_id = workflow and request_id = request offset 0) run`,
);

/** Stores the runs with their first event and a due slot. Undefined for one whose workflow has just been deleted. */
export async function insertRuns(on: Queryable, runs: NewRun[]): Promise<(Requested | undefined)[]> {
  const parameters = new Parameters();
  const given = tableOf(parameters, 'g', runs, {
    id: ['uuid', ({ id }) => id],
    workflow_id: ['uuid', ({ workflowId }) => workflowId],
    revision: ['int', ({ revision }) => revision],
    principal: ['text', ({ principal }) => principal],
    request_id: ['text', ({ requestId }) => requestId],
    fingerprint: ['text', ({ fingerprint }) => fingerprint],
    parent_id: ['uuid', ({ parent }) => parent],
    started_at: ['timestamptz', ({ startedAt }) => startedAt],
    event: ['text', ({ event }) => event],
  });
  const sql = `
    with given as materialized (select * from ${given}),
    workflows as (select id from pawl.resources where id = any(array(select distinct workflow_id from given)) for key share),
    made as (
      insert into pawl.runs (id, workflow_id, revision, principal, request_id, fingerprint, parent_id, started_at, bytes)
      select id, workflow_id, revision, principal, request_id, fingerprint, parent_id, started_at, octet_length(event)
      from given where ${isAmong('workflow_id', 'workflows')} order by n on conflict do nothing returning id),
    logged as (insert into pawl.run_events select id, 1, event from given where ${isAmong('id', 'made')})
    insert into pawl.slots (id, role, due_at) select id, '${RUNS_ROLE}', clock_timestamp() from made returning id`;
  const made = new Set(
    (await on.query(statement<{ id: string }>('insert-runs', sql), parameters.values)).map(({ id }) => id),
  );
  const repeats = runs.filter(({ id }) => !made.has(id));
  const values = [repeats.map(({ workflowId }) => workflowId), repeats.map(({ requestId }) => requestId)];
  const found = repeats.length === 0 ? [] : await on.query(EARLIER, values);
  const earlier = new Map(found.map((run) => [repeats[run.n - 1], run]));
  return runs.map((run) => (made.has(run.id) ? { ...run, status: 'running' } : earlier.get(run)));
}
