import type { List } from '#client/answers';
import type { LedgerCause } from '#client/watch-answers';
import type { Database } from '#database/database';
import { replanned } from '#database/statement';

const MOST_CAUSES = 100;

/* `ledger_by_cause` holds all that the count needs. For a million rows it takes 170 ms, where the planner's choice takes 390. */
const BY_INDEX = replanned('set local enable_seqscan = off; set local enable_bitmapscan = off');

const CAUSES = replanned<LedgerCause>(
  `select cause, state, count, oldest.reason, oldest.error::json, oldest.updated_at
   from (
     select state, cause, sum(count)::bigint as count, (array_agg(d.id order by d.name))[1] as drive_id
     from pawl.drives d, lateral (
       select state, cause, count(*) from pawl.ledger where drive_id = d.id and cause is not null group by state, cause) counted
     where d.automation_id = $1 group by state, cause
     order by state <> 'uncertain', count desc, state, cause limit ${MOST_CAUSES}) groups,
     lateral (
       select reason, error, updated_at from pawl.ledger l
       where l.drive_id = groups.drive_id and l.state = groups.state and l.cause >= groups.cause
       order by l.cause, l.position limit 1) oldest
   order by array_position('{uncertain,dead,retrying,waiting}', state), count desc, cause`,
);

/** The largest groups of open items, those that need a person first. */
export async function listCauses(database: Database, automation: string): Promise<List<LedgerCause>> {
  return database.transaction(async (transaction) => {
    await transaction.query(BY_INDEX);
    return { items: await transaction.query(CAUSES, [automation]), next: null };
  });
}
