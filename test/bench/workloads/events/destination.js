import pg from 'pg';
import { Pool } from 'undici';
import { recordOf, upsertOf } from './upsert.js';

export const WEBHOOKS_IN_FLIGHT = 64;
const CHECK_VIOLATION = '23514';

/** In the form of a UUID, which pg-boss demands. */
export const idOf = (order) => `00000000-0000-4000-8000-${String(order.id).padStart(12, '0')}`;

/** Where every side but Pawl delivers. `write(orders)` resolves, once they have arrived, with those that were refused. */
export function openDestination({ databaseUrl }, { webhook }, writers) {
  return webhook ? endpointAt(webhook) : tableAt(databaseUrl, writers);
}

function tableAt(connectionString, max) {
  const pool = new pg.Pool({ connectionString, max });
  /** Halves a refused batch until the refused rows stand alone. */
  const upsert = (session, orders) =>
    session.query(upsertOf(orders)).then(
      () => [],
      async (error) => {
        if (error.code !== CHECK_VIOLATION) throw error;
        if (orders.length === 1) return orders;
        const half = orders.length >> 1;
        return [
          ...(await upsert(session, orders.slice(0, half))),
          ...(await upsert(session, orders.slice(half))),
        ];
      },
    );
  return {
    // `pool.query` would close its connection at every refusal.
    async write(orders) {
      const session = await pool.connect();
      return upsert(session, orders).finally(() => session.release());
    },
    close: () => pool.end(),
  };
}

function endpointAt(url) {
  const pool = new Pool(url, { connections: WEBHOOKS_IN_FLIGHT });
  const post = async (order) => {
    const headers = { 'content-type': 'application/json', 'idempotency-key': idOf(order) };
    const answer = await pool.request({
      method: 'POST',
      path: '/',
      headers,
      body: JSON.stringify(recordOf(order)),
    });
    await answer.body.dump();
    return answer.statusCode < 300 ? [] : [order];
  };
  return { write: async (orders) => (await Promise.all(orders.map(post))).flat(), close: () => pool.close() };
}

/**
 * For a peer whose tasks get one job each. Concurrent tasks pool their rows into one statement, which leaves when it is
 * full or no more tasks are ready to join it. A task ends only when its order has arrived, and fails if that was refused.
 */
export function oneByOne(destination, { webhook, live }, batchSize) {
  let batch;
  const flush = (leaving) => {
    if (batch !== leaving) return;
    batch = undefined;
    leaving.resolve(destination.write(leaving.orders));
  };
  const join = (order) => {
    if (!batch) setImmediate(flush, (batch = { orders: [], ...Promise.withResolvers() }));
    const joined = batch;
    if (joined.orders.push(order) >= batchSize) flush(joined);
    return joined.promise;
  };
  return async (order) => {
    const refused = await (webhook || live ? destination.write([order]) : join(order));
    if (refused.includes(order)) throw new Error('The order was refused.');
  };
}
