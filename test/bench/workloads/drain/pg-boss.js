import pg from 'pg';
import { PgBoss } from 'pg-boss';
import { versionOf } from '../../harness/install.js';
import { upsertOf } from './upsert.js';

const QUEUE = 'orders';

/** Fetches large batches with no pause between them, and writes each batch with one statement. */
export const pgBoss = {
  name: 'pg-boss',
  role: 'peer',
  version: versionOf('pg-boss'),
  settings: [
    { batchSize: 2000, localConcurrency: 4 },
    { batchSize: 500, localConcurrency: 4 },
    { batchSize: 5000, localConcurrency: 2 },
  ],

  async open({ database, databaseUrl }, settings) {
    const destination = new pg.Pool({ connectionString: databaseUrl, max: settings.localConcurrency });
    // Maintenance and cron would only take time from the drain.
    const boss = new PgBoss({ connectionString: databaseUrl, supervise: false, schedule: false });
    boss.on('error', console.error);
    await boss.start();
    await boss.createQueue(QUEUE, { partition: true });
    return {
      load: (orders) =>
        boss.insert(
          QUEUE,
          orders.map((data) => ({ data })),
        ),
      start: () =>
        boss.work(
          QUEUE,
          { ...settings, burstWhenBatchFull: true, pollingIntervalSeconds: 0.5 },
          async (jobs) => {
            await destination.query(upsertOf(jobs.map(({ data }) => data)));
          },
        ),
      async close() {
        await boss.stop();
        await destination.end();
        await database.query('DROP SCHEMA pgboss CASCADE');
      },
    };
  },
};
