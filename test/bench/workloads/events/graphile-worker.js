import { EventEmitter } from 'node:events';
import { Logger, makeWorkerUtils, run } from 'graphile-worker';
import { versionOf } from '../../harness/install.js';
import { idOf, oneByOne, openDestination } from './destination.js';

const WRITERS = 2;

const logger = new Logger(() => (level, message) => {
  if (level === 'error' && !message.includes('The order was refused')) console.error(message);
});

/** With batched completion on, and for a backlog its local queue. */
export const graphileWorker = {
  name: 'graphile-worker',
  role: 'peer',
  version: versionOf('graphile-worker'),
  durability: 'commits its jobs to Postgres, with fsync and synchronous_commit on',
  candidates: {
    table: [
      { concurrentJobs: 4000, localQueue: 8000 },
      { concurrentJobs: 2000, localQueue: 4000 },
    ],
    webhook: [
      { concurrentJobs: 64, localQueue: 2000 },
      { concurrentJobs: 500, localQueue: 2000 },
    ],
    live: [
      { concurrentJobs: 4, localQueue: -1 },
      { concurrentJobs: 4, localQueue: 100 },
    ],
  },

  async open(rig, { concurrentJobs, localQueue }, job) {
    const { database, databaseUrl } = rig;
    const destination = openDestination(rig, job, WRITERS);
    const queue = await makeWorkerUtils({ connectionString: databaseUrl, logger });
    await queue.migrate();
    const worker = {
      connectionString: databaseUrl,
      concurrentJobs,
      maxPoolSize: 10,
      localQueue: { size: localQueue },
      completeJobBatchDelay: 0,
      failJobBatchDelay: 0,
    };
    const taskList = { order: oneByOne(destination, job, concurrentJobs / WRITERS) };
    const events = new EventEmitter().setMaxListeners(0);
    const jobOf = (payload) => ({
      identifier: 'order',
      payload,
      maxAttempts: 1,
      ...(job.ids && { jobKey: idOf(payload) }),
    });
    let starting;
    return {
      load: (orders) => queue.addJobs(orders.map(jobOf)),
      start: () =>
        (starting = run({
          logger,
          events,
          taskList,
          crontab: '',
          noHandleSignals: true,
          preset: { worker },
        })),
      refused: async () =>
        (await database.query('SELECT FROM graphile_worker.jobs WHERE last_error IS NOT NULL')).rowCount,
      async close() {
        await (await starting)?.stop();
        await queue.release();
        await destination.close();
        await database.query('DROP SCHEMA graphile_worker CASCADE');
      },
    };
  },
};
