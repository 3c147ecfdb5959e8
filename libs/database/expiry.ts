import { type Queryable, replanned } from './statement.js';

/** By table, a condition on `t` for the rows that have served their time. */
export type Expiry = Record<string, string>;

export const retention = (ms: number) => `interval '${ms} milliseconds'`;

const BATCH = 5000;

/** Deletes in bounded batches that skip locked rows, so it holds nothing up and replicas can share the work. */
export async function deleteExpired(
  database: Queryable,
  expiry: Expiry,
  signal?: AbortSignal,
): Promise<void> {
  for (const [table, condition] of Object.entries(expiry)) {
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
