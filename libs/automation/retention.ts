import { type Queryable, replanned } from '#database/statement';
import { NEEDLESS_DELIVERED_KEYS } from './ledger/store/delivered-keys.js';
import { retention } from './ledger/store/sql.js';

const BATCH = 5000;

/** For each table, which of its rows have served their time. Open ledger rows never do. */
const expiredRows = (oldest: string): Record<string, string> => ({
  ledger: 'expires_at < now()',
  delivered_keys: NEEDLESS_DELIVERED_KEYS,
  thread_ids: 'expires_at < now()',
  commands: `state <> 'pending' and created_at < ${oldest}`,
  receipts: `receipt_set = any(array(select receipt_set from pawl.retired_receipts where retired_at < ${oldest}))`,
  retired_receipts: `retired_at < ${oldest} and not exists (select from pawl.receipts r where r.receipt_set = t.receipt_set)`,
  connection_rates: `next_at < now() - interval '1 hour'`,
  command_streams: 'not exists (select from pawl.commands c where c.automation = t.automation)',
  grants: 'not exists (select from pawl.holdings h where h.id = t.resource_id)',
});

/** Deletes in bounded batches that skip locked rows, so it holds nothing up and replicas can share the work. */
export async function deleteExpired(database: Queryable, signal?: AbortSignal): Promise<void> {
  for (const [table, condition] of Object.entries(expiredRows(`now() - ${retention()}`))) {
    const batch = replanned<{ count: number }>(
      `with gone as (
         delete from pawl.${table} where ctid = any(array(
           select ctid from pawl.${table} t where ${condition} limit ${BATCH} for update skip locked))
         returning 1)
       select count(*) from gone`,
    );
    while (!signal?.aborted && (await database.query(batch))[0]!.count === BATCH);
  }
}
