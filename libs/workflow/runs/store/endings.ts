import type { Database } from '#database/database';
import { fromMs, type Queryable, replanned } from '#database/statement';

/*
 * Runs finish in transactions that may commit in any order, so an ending gets its position only afterwards, from one
 * reader at a time. Positions then appear in order, and a cursor passes none.
 */

const NUMBER = replanned<object>(
  `with numbered as materialized (
     select run_id, seq, nextval('pawl.run_ending_positions') as position from
       (select run_id, seq from pawl.run_endings where position is null order by ended_at, seq limit 20000) waiting)
   update pawl.run_endings e set position = numbered.position from numbered
   where (e.run_id, e.seq) = (numbered.run_id, numbered.seq)`,
);
const ANY_WAITING = replanned<object>('select from pawl.run_endings where position is null limit 1');
const TAKE_TURN = replanned(`select pg_advisory_xact_lock(hashtext('pawl.run_endings'))`);

/** False if there was none to number. */
export async function numberEndings(database: Database): Promise<boolean> {
  if ((await database.query(ANY_WAITING)).length === 0) return false;
  await database.transaction(async (transaction) => {
    await transaction.query(TAKE_TURN);
    await transaction.query(NUMBER);
  });
  return true;
}

export interface EndingQuery {
  principal: string;
  workflow: string | null;
  after: number;
  /** Epoch milliseconds. */
  since: number;
}

const WANTED = `e.ended_at >= ${fromMs('$4')} and w.name = coalesce($2, w.name) and pawl.rank_of($1, w.id, w.owner) > 0`;
const JOINED =
  'pawl.run_endings e join pawl.runs r on r.id = e.run_id join pawl.resources w on w.id = r.workflow_id';

const READ = replanned<{ position: number; run: string; seq: number; isWanted: boolean }>(
  `select position, run_id as run, e.seq, ${WANTED} as "isWanted" from ${JOINED} where position > $3 order by position limit $5`,
);

/** With those that the reader passes over, so that its cursor does too. */
export function readEndings(
  on: Queryable,
  { principal, workflow, after, since }: EndingQuery,
  limit: number,
) {
  return on.query(READ, [principal, workflow, after, since, limit]);
}

const COUNT = replanned<{ count: number }>(
  `select count(*) from (select from ${JOINED} where (position > $3 or position is null) and ${WANTED} limit 10000) unread`,
);

/** Up to 10,000. */
export async function countEndings(
  on: Queryable,
  { principal, workflow, after, since }: EndingQuery,
): Promise<number> {
  return (await on.query(COUNT, [principal, workflow, after, since]))[0]!.count;
}
