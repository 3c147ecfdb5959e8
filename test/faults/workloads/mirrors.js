import { Random } from '../random.js';
import { paced } from './producer.js';
import { RETRY, tableSink } from './syncs.js';

const ROWS = 1000;
const COPIES = ['stock_polled', 'stock_captured'];

/** A table that keeps changing, with one mirror that polls and reconciles and one that captures changes. */
export async function mirrors(context) {
  const { rig, seed, seconds } = context;
  const random = new Random(seed, 'stock');
  for (const table of ['stock', ...COPIES])
    await rig.sql(`create table ${table} (id int primary key, n int)`);
  await rig.sql(`insert into stock select id, 0 from generate_series(1, ${ROWS}) id`);
  const mirror = (name, port, rest) => {
    const source = { port, config: { connection: 'shop', table: 'stock' } };
    return { kind: 'sync', name, source, sink: tableSink(name), retry: RETRY, ...rest };
  };
  // A long outage lets most rows come and go, and a resync of captured changes forgets the deletes in between.
  const reconcile = { every: '3s', max_delete_ratio: 1 };
  let changes = 0;
  const change = async (count) => {
    const ids = [...new Set(Array.from({ length: count }, () => random.between(1, ROWS)))];
    const gone = ids.filter(() => random.chance(0.2));
    await rig.sql(
      `with gone as (delete from stock where id = any($2))
       insert into stock select id, $3 from unnest($1::int[]) id where id <> all($2)
       on conflict (id) do update set n = excluded.n`,
      // Few values, so that rows often return to one that they had.
      [ids, gone, random.between(0, 3)],
    );
    changes += ids.length;
  };
  return {
    documents: [
      mirror('stock_polled', 'postgres.table', { poll: { interval: '1s' }, reconcile }),
      mirror('stock_captured', 'postgres.changes'),
    ],
    run: () => paced(context, 30 * seconds, change),
    /** Neither source can tell its lag, so a mirror has healed when it equals the table. */
    async unfinished() {
      for (const copy of COPIES) {
        const rows = await rig.sql(`
          select id, stock.n as wanted, copy.n as found from stock full join ${copy} copy using (id)
          where stock.n is distinct from copy.n limit 5`);
        if (rows.length > 0) return `${copy} differs: ${JSON.stringify(rows)}`;
      }
      return null;
    },
    check: () => ({ counts: { mirrored_changes: changes }, violations: [] }),
  };
}
