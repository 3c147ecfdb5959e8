import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { versionOf } from '../../harness/install.js';
import { idOf, oneByOne, openDestination } from './destination.js';
import { redisUnavailable, startRedis } from './redis.js';

const QUEUE = 'orders';
const WRITERS = 2;

/** Adds jobs in bulk and removes them on completion. One worker fetches its jobs one after another, so several share the process. */
export const bullmq = {
  name: 'bullmq',
  role: 'peer',
  version: versionOf('bullmq'),
  uses: ['redis'],
  durability:
    "has Redis sync its log once a second, as its guide advises, so a power cut can lose a second's jobs",
  unavailable: redisUnavailable,
  candidates: {
    table: [
      { workers: 4, concurrency: 250 },
      { workers: 1, concurrency: 500 },
    ],
    webhook: [
      { workers: 1, concurrency: 64 },
      { workers: 4, concurrency: 64 },
    ],
    live: [{ workers: 1, concurrency: 4 }],
  },

  async open(rig, { workers, concurrency }, job) {
    const server = await startRedis(rig);
    const connection = new Redis({ path: server.path, maxRetriesPerRequest: null });
    const destination = openDestination(rig, job, WRITERS);
    const deliver = oneByOne(destination, job, (workers * concurrency) / WRITERS);
    const queue = new Queue(QUEUE, { connection, defaultJobOptions: { removeOnComplete: true } });
    const all = Array.from(
      { length: workers },
      () => new Worker(QUEUE, ({ data }) => deliver(data), { connection, concurrency, autorun: false }),
    );
    await Promise.all([queue, ...all].map((each) => each.waitUntilReady()));
    const jobOf = (data) => ({ name: 'order', data, ...(job.ids && { opts: { jobId: idOf(data) } }) });
    return {
      load: (orders) => queue.addBulk(orders.map(jobOf)),
      start() {
        for (const worker of all) worker.run().catch(console.error);
      },
      refused: () => queue.getFailedCount(),
      async close() {
        await Promise.all([queue, ...all].map((each) => each.close()));
        await connection.quit();
        await Promise.all([destination.close(), server.stop()]);
      },
    };
  },
};
