import { readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { checkTable, rowCount } from '../../../../dist/apps/cli/demo/check-table.js';
import { order } from '../../../../dist/apps/cli/demo/orders.js';
import { bareRelay } from './bare-relay.js';
import { graphileWorker } from './graphile-worker.js';
import { pawl } from './pawl.js';
import { pgBoss } from './pg-boss.js';

const TABLE = new URL('../../../../examples/orders/table.sql', import.meta.url);
const ORDERS_PER_LOAD = 5000;
const POLL_MS = 5;
const SLOWEST_RATE = 1000;

/**
 * A side's `open(rig, settings)` gives `load(orders)`, `start()` and `close()`. Only the time from
 * `start` until the last row is committed counts, and one observer decides that for all sides.
 */
export const drain = {
  name: 'drain',
  title: 'Drain a backlog into Postgres',
  size: 200_000,
  target: 2,
  sides: [pawl, pgBoss, graphileWorker, bareRelay],

  /** Returns the seconds that the side took. */
  async run(rig, side, settings, size) {
    const { database, signal } = rig;
    await database.query(await readFile(TABLE, 'utf8'));
    const opened = await side.open(rig, settings);
    let seconds;
    try {
      for (let first = 1; first <= size; first += ORDERS_PER_LOAD) {
        signal.throwIfAborted();
        const length = Math.min(ORDERS_PER_LOAD, size - first + 1);
        await opened.load(Array.from({ length }, (_, index) => order(first + index)));
      }
      await rig.settle();
      const started = performance.now();
      const [finished] = await Promise.all([whenComplete(rig, side, size), opened.start()]);
      seconds = (finished - started) / 1000;
    } finally {
      await opened.close();
    }
    await checkTable(database, size);
    await database.query('DROP TABLE orders');
    return seconds;
  },
};

/** Counting takes a core for milliseconds, so it starts only once an index probe finds the last order. */
async function whenComplete({ database, signal }, side, size) {
  const deadline = performance.now() + 30_000 + (size / SLOWEST_RATE) * 1000;
  // Not prepared: a plan made for the empty table would go on scanning all of it.
  const probe = `SELECT FROM orders WHERE id = ${size}`;
  for (;;) {
    const lastIsThere = (await database.query(probe)).rowCount > 0;
    // A query sees what was committed when it began.
    const now = performance.now();
    if (lastIsThere && (await rowCount(database)) >= size) return now;
    if (now > deadline)
      throw new Error(`${side.name} wrote only ${await rowCount(database)} of ${size} rows in time.`);
    await delay(POLL_MS, undefined, { signal });
  }
}
