// The ways to time a side. Its `open(rig, settings, job)` gives `load(orders)`, `start()`, `refused()` and `close()`.
// One observer decides for all sides when the work is done, and then checks what has arrived.
import { deepStrictEqual, ok } from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { checkTable, rowCount } from '../../../../dist/apps/cli/demo/check-table.js';
import { order, orderRow } from '../../../../dist/apps/cli/demo/orders.js';
import { expectRequests } from '../../harness/endpoint.js';
import { batches, inFlight, until, upTo } from '../../harness/loops.js';
import { WEBHOOKS_IN_FLIGHT } from './destination.js';

const TABLE = new URL('../../../../examples/orders/table.sql', import.meta.url);
const ORDERS_PER_LOAD = 5000;
const APPENDS = { length: 1000, inFlight: 4 };
const LIVE = { everyMs: 10, untimed: 20 };

/** From `start` until the last row is committed, and the side has recorded each refused order. */
export const drain =
  ({ refusals = false }) =>
  (rig, side, settings, size) => {
    const isRefused = (id) => refusals && !side.clean && id % 100 === 50;
    const refused = upTo(size).filter(isRefused);
    return withTable(rig, size, () =>
      withSide(rig, side, settings, {}, async (opened) => {
        await loadAll(rig, opened, size, (id) =>
          order(id, isRefused(id) ? 'lower_case_currency' : undefined),
        );
        const result = await rig.timed(side, async () => {
          const last = isRefused(size) ? size - 1 : size;
          const [finished] = await Promise.all([
            whenComplete(rig, last, size - refused.length),
            opened.start(),
          ]);
          if (refused.length === 0) return finished;
          await until(rig, 'the refusals', async () => (await opened.refused()) === refused.length);
          return performance.now();
        });
        // This fails if a refused row is there, and makes the table whole for its check.
        await rig.database.query(
          'INSERT INTO orders SELECT * FROM json_populate_recordset(null::orders, $1)',
          [JSON.stringify(refused.map((id) => orderRow(id)))],
        );
        return result;
      }),
    );
  };

/** Until the last batch is acknowledged. The side then drains what it has stored, for the check. */
export const append = (job) => (rig, side, settings, size) =>
  withTable(rig, size, () =>
    withSide(rig, side, settings, job, async (opened) => {
      const lists = [...batches(size, APPENDS.length)].map((ids) => ids.map((id) => order(id)));
      await rig.settle();
      const result = await rig.timed(side, () => inFlight(APPENDS.inFlight, lists, opened.load));
      await Promise.all([whenComplete(rig, size, size), opened.start()]);
      return result;
    }),
  );

/** Sends on a fixed beat, whether or not the last order has arrived. A trigger's NOTIFY tells when a row is committed. */
export const live = (rig, side, settings, size) =>
  withTable(rig, LIVE.untimed + size, () =>
    withSide(rig, side, settings, { live: true }, async (opened) => {
      const { database } = rig;
      const [sent, arrived] = [new Map(), new Map()];
      const note = ({ payload }) => arrived.set(Number(payload), performance.now());
      const send = async (ids) => {
        const first = performance.now();
        const loads = [];
        for (const [index, id] of ids.entries()) {
          await delay(Math.max(0, first + index * LIVE.everyMs - performance.now()));
          sent.set(id, performance.now());
          loads.push(
            opened.load([order(id)]).then(
              () => undefined,
              (error) => error,
            ),
          );
        }
        const failure = (await Promise.all(loads)).find(Boolean);
        if (failure) throw failure;
        await until(rig, 'the rows', () => arrived.size === sent.size);
      };
      await database.query(`
        CREATE OR REPLACE FUNCTION tell_order() RETURNS trigger LANGUAGE plpgsql
          AS $$BEGIN PERFORM pg_notify('orders', NEW.id::text); RETURN NULL; END$$;
        CREATE TRIGGER tell AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION tell_order();
        LISTEN orders`);
      database.on('notification', note);
      await rig.settle();
      await opened.start();
      const ids = upTo(LIVE.untimed + size);
      await send(ids.splice(0, LIVE.untimed));
      const result = await rig.timed(side, () => send(ids));
      await database.off('notification', note).query('UNLISTEN orders');
      return { ...result, latencies: ids.map((id) => arrived.get(id) - sent.get(id)) };
    }),
  );

/** From `start` until the endpoint has answered the last request. */
export async function webhooks(rig, side, settings, size) {
  const endpoint = await expectRequests(rig, size);
  const result = await withSide(rig, side, settings, { webhook: endpoint.url }, async (opened) => {
    await loadAll(rig, opened, size, (id) => order(id));
    return rig.timed(side, async () => (await Promise.all([endpoint.complete(), opened.start()]))[0]);
  });
  const { bodies, mostOpen } = await endpoint.received();
  ok(mostOpen <= WEBHOOKS_IN_FLIGHT, `${side.name} had ${mostOpen} requests in flight.`);
  deepStrictEqual(
    bodies.sort((a, b) => a.id - b.id),
    upTo(size).map((id) => orderRow(id)),
    `${side.name} posted wrong records.`,
  );
  return result;
}

export const createOrders = async ({ database }) => database.query(await readFile(TABLE, 'utf8'));

async function withTable(rig, size, fill) {
  await createOrders(rig);
  const result = await fill();
  await checkTable(rig.database, size);
  await rig.database.query('DROP TABLE orders');
  return result;
}

async function withSide(rig, side, settings, job, use) {
  const opened = await side.open(rig, settings, job);
  return use(opened).finally(opened.close);
}

export async function loadAll(rig, opened, size, orderOf) {
  for (const ids of batches(size, ORDERS_PER_LOAD)) {
    rig.signal.throwIfAborted();
    await opened.load(ids.map(orderOf));
  }
  await rig.settle();
}

/** Counting takes a core for milliseconds, so it starts only once an index probe finds the last order. */
function whenComplete(rig, last, rows) {
  return until(rig, `${rows} rows`, async () => {
    // Not prepared: a plan made for the empty table would go on scanning all of it.
    const lastIsThere = (await rig.database.query(`SELECT FROM orders WHERE id = ${last}`)).rowCount > 0;
    // A query sees what was committed when it began.
    const now = performance.now();
    return lastIsThere && (await rowCount(rig.database)) >= rows && now;
  });
}
