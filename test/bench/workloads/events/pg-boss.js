import { PgBoss } from 'pg-boss';
import { versionOf } from '../../harness/install.js';
import { idOf, openDestination } from './destination.js';

const QUEUE = 'orders';

/** Fetches batches with no pause between them, and writes each with one statement. For single events it is woken by NOTIFY. */
export const pgBoss = {
  name: 'pg-boss',
  role: 'peer',
  version: versionOf('pg-boss'),
  durability: 'commits its jobs to Postgres, with fsync and synchronous_commit on',
  candidates: {
    table: [
      { batchSize: 5000, localConcurrency: 2 },
      { batchSize: 2000, localConcurrency: 4 },
    ],
    webhook: [
      { batchSize: 1000, localConcurrency: 2 },
      { batchSize: 250, localConcurrency: 4 },
    ],
    live: [
      { batchSize: 100, localConcurrency: 1 },
      { batchSize: 100, localConcurrency: 2 },
    ],
  },

  async open(rig, settings, job) {
    const { database, databaseUrl } = rig;
    const notify = Boolean(job.live);
    const destination = openDestination(rig, job, settings.localConcurrency);
    // Maintenance and cron would only take time from the work.
    const boss = new PgBoss({
      connectionString: databaseUrl,
      supervise: false,
      schedule: false,
      useListenNotify: notify,
    });
    boss.on('error', console.error);
    await boss.start();
    await boss.createQueue(QUEUE, { partition: true, retryLimit: 0, notify });
    const handle = async (jobs) => {
      const refused = new Set(await destination.write(jobs.map(({ data }) => data)));
      if (refused.size > 0)
        await boss.fail(
          QUEUE,
          jobs.filter(({ data }) => refused.has(data)).map(({ id }) => id),
        );
    };
    const polling = {
      burstWhenBatchFull: true,
      pollingIntervalSeconds: 0.5,
      notifyPollingIntervalSeconds: 0.5,
    };
    return {
      load: (orders) =>
        boss.insert(
          QUEUE,
          orders.map((data) => (job.ids ? { id: idOf(data), data } : { data })),
        ),
      start: () => boss.work(QUEUE, { ...settings, ...polling }, handle),
      refused: async () => (await database.query(`SELECT FROM pgboss.job WHERE state = 'failed'`)).rowCount,
      async close() {
        await boss.stop();
        await destination.close();
        await database.query('DROP SCHEMA pgboss CASCADE');
      },
    };
  },
};
