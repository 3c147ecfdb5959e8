import type { List } from '#client/answers';
import type { RunEvent, RunStatus, RunSummary } from '#client/run-answers';
import { indexed, Parameters, type Queryable, replanned, statement } from '#database/statement';
import { parseJson } from '#expression/json';
import type { Logged } from '../domain/evolve.js';

export interface RunRow {
  id: string;
  workflowId: string;
  revision: number;
  status: RunStatus;
  seq: number;
  bytes: number;
  /** The whole log, if it is short. */
  events: string | null;
}

const SHORT_LOG_BYTES = 32 * 1024;

const FIND = indexed<RunRow>(
  `select id, workflow_id as "workflowId", revision, status, seq, bytes, case when $2 and bytes < ${SHORT_LOG_BYTES} then
     (select string_agg(events, E'\\n' order by seq) from pawl.run_events where run_id = r.id) end as events
   from pawl.runs r where id = any($1)`,
);

export async function findRuns(
  on: Queryable,
  ids: string[],
  withEvents: boolean,
): Promise<(RunRow | undefined)[]> {
  const rows = new Map((await on.query(FIND, [ids, withEvents])).map((row) => [row.id, row]));
  return ids.map((id) => rows.get(id));
}

const NESTED = replanned<{ id: string }>(
  'select id from pawl.runs where parent_id = $1 and finished_at is null',
);

/** Those that the run itself started, whether or not its log says so yet. */
export async function unfinishedNested(on: Queryable, id: string): Promise<string[]> {
  return (await on.query(NESTED, [id])).map((row) => row.id);
}

const LOCK = replanned<{ seq: number }>('select seq from pawl.runs where id = $1 for no key update');

/** Answers with the run's last `seq`, which then stays so until the transaction ends. */
export async function lockRun(transaction: Queryable, id: string): Promise<number | undefined> {
  return (await transaction.query(LOCK, [id]))[0]?.seq;
}

/** From the commit that holds the event after $2, to the one that holds event $3. */
const COMMITS = replanned<{ seq: number; events: string }>(
  `select seq, events from (
     select seq, events, sum(octet_length(events)) over (order by seq) - octet_length(events) as before from pawl.run_events
     where run_id = $1 and seq > $2
       and seq <= coalesce((select min(seq) from pawl.run_events where run_id = $1 and seq >= $3), $3)) commits
   where before < ${4 * 1024 * 1024} order by seq`,
);

export const parseEvent = (line: string) => parseJson(line) as unknown as Logged;

/** The texts of the events after `after`, up to `last` at most, and fewer if they are large. */
export async function eventLines(on: Queryable, id: string, after: number, last: number): Promise<string[]> {
  return (await on.query(COMMITS, [id, after, last])).flatMap(({ seq, events }) => {
    const lines = events.split('\n');
    const before = seq - lines.length;
    return lines.slice(Math.max(0, after - before), last - before);
  });
}

export async function listEvents(
  on: Queryable,
  run: RunRow,
  after: number,
  limit: number,
): Promise<List<RunEvent>> {
  const lines = after < run.seq ? await eventLines(on, run.id, after, Math.min(run.seq, after + limit)) : [];
  const items = lines.map((line, index) => ({ seq: after + index + 1, ...parseEvent(line) }));
  return { items, next: after + items.length < run.seq ? String(after + items.length) : null };
}

const RANK = statement<{ name: string; rank: number }>(
  'workflow-rank',
  'select name, pawl.rank_of($1, id, owner) as rank from pawl.resources where id = $2',
);

export async function workflowStanding(on: Queryable, principal: string, workflowId: string) {
  return (await on.query(RANK, [principal, workflowId]))[0];
}

export interface RunQuery {
  status?: RunStatus;
  after?: string;
  limit: number;
}

type SummaryRow = Omit<RunSummary, 'started_at' | 'finished_at'> & {
  number: number;
  started_at: Date;
  finished_at: Date | null;
};

/** Newest first: those of one workflow, or else of all that the principal may read. */
export async function listRuns(
  on: Queryable,
  principal: string,
  workflowId: string | null,
  query: RunQuery,
): Promise<List<RunSummary>> {
  const p = new Parameters();
  const readable = () =>
    `any(array(select id from pawl.resources where collection = 'workflows' and pawl.rank_of(${p.add(principal, 'text')}, id, owner) > 0))`;
  const sql = `
    select id, (select name from pawl.resources where id = workflow_id) as workflow, status, principal, parent_id as parent,
      started_at, finished_at, number
    from pawl.runs where workflow_id = ${workflowId ? p.add(workflowId, 'uuid') : readable()}
      and number < ${p.add(query.after ?? Number.MAX_SAFE_INTEGER, 'bigint')}
      ${query.status ? `and status = ${p.add(query.status, 'text')}` : ''}
    order by number desc limit ${p.add(query.limit + 1, 'int')}`;
  const rows = await on.query(replanned<SummaryRow>(sql), p.values);
  const items = rows.slice(0, query.limit).map(({ number: _number, started_at, finished_at, ...run }) => {
    return { ...run, started_at: started_at.toISOString(), finished_at: finished_at?.toISOString() ?? null };
  });
  return { items, next: rows.length > query.limit ? String(rows[query.limit - 1]!.number) : null };
}
