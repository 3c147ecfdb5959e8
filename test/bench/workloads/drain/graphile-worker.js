import { EventEmitter } from 'node:events';
import { Logger, makeWorkerUtils, run } from 'graphile-worker';
import pg from 'pg';
import { versionOf } from '../../harness/install.js';
import { upsertOf } from './upsert.js';

const WRITERS = 2;

const logger = new Logger(() => (level, message) => {
  if (level === 'error') console.error(message);
});

/**
 * With its local queue and batched completion on. A task gets one job, so concurrent tasks pool their
 * rows into one statement, and each returns only when that has committed.
 */
export const graphileWorker = {
  name: 'graphile-worker',
  role: 'peer',
  version: versionOf('graphile-worker'),
  settings: [
    { concurrentJobs: 2000, localQueue: 4000 },
    { concurrentJobs: 500, localQueue: 2000 },
    { concurrentJobs: 4000, localQueue: 8000 },
  ],

  async open({ database, databaseUrl }, { concurrentJobs, localQueue }) {
    const destination = new pg.Pool({ connectionString: databaseUrl, max: WRITERS });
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
    const taskList = { order: pooledWriter(destination, concurrentJobs / WRITERS) };
    const events = new EventEmitter().setMaxListeners(0);
    let starting;
    return {
      load: (orders) => queue.addJobs(orders.map((payload) => ({ identifier: 'order', payload }))),
      start: () =>
        (starting = run({
          logger,
          events,
          taskList,
          crontab: '',
          noHandleSignals: true,
          preset: { worker },
        })),
      async close() {
        await (await starting)?.stop();
        await queue.release();
        await destination.end();
        await database.query('DROP SCHEMA graphile_worker CASCADE');
      },
    };
  },
};

/** A batch leaves when it is full, or when no more tasks are ready to join it. */
function pooledWriter(destination, batchSize) {
  let batch;
  const flush = (leaving) => {
    if (batch !== leaving) return;
    batch = undefined;
    leaving.resolve(destination.query(upsertOf(leaving.orders)));
  };
  return async (order) => {
    if (!batch) setImmediate(flush, (batch = { orders: [], ...Promise.withResolvers() }));
    const joined = batch;
    if (joined.orders.push(order) >= batchSize) flush(joined);
    await joined.promise;
  };
}
