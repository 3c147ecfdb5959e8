// A shape is work for Pawl alone. Its `prepare(rig, size, name)` gives the `work()` to time and a `check()` of the outcome.
// Each gets a system of its own, so it cleans nothing up and its memory is its own.
import { deepStrictEqual } from 'node:assert/strict';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { startNats } from '../../support/nats-server.ts';
import { commandsFor } from '../workloads/events/pawl.js';
import { batches, until } from './loops.js';
import { choose } from './options.js';
import { withRig } from './rig.js';
import { figure } from './verdicts.js';

export const PAWL = { name: 'pawl' };
/** Each look at a status costs the system some milliseconds. */
const POLL_MS = 40;
let names = 0;

/** Runs `use` for each chosen row, and gathers the `shapes` and `figures` that it gives. A row that fails stops no other. */
export async function eachRow(rows, options, use) {
  const results = { shapes: [], figures: [] };
  const onSystem = (work, more) =>
    withRig({ ...options, ...more }, async (rig) => {
      results.machine = rig.machine;
      await rig.client.apply([{ kind: 'connection', name: 'db', type: 'postgres', url: rig.databaseUrl }]);
      return work(rig);
    });
  for (const row of choose(rows, options.workloads)) {
    console.error(row.title);
    try {
      const { shapes = [], figures = [] } = await use(row, onSystem);
      results.shapes.push(...shapes);
      results.figures.push(...figures);
    } catch (error) {
      options.signal.throwIfAborted();
      console.error(error);
      results.figures.push({ ...figure(row.title), met: false, error: error.message.split('\n')[0] });
    }
  }
  return results;
}

/** Turns a `prepare` into one measured and checked run. */
export const runOf = (prepare) => async (rig, size) => {
  const { work, check } = await prepare(rig, size, `shape_${++names}`);
  await rig.settle();
  const result = await rig.timed(PAWL, work);
  await check();
  return result;
};

export const fromThread = (thread) => ({ port: 'thread', config: { thread } });

export async function intoTable(
  { database },
  table,
  columns = 'id bigint PRIMARY KEY, v text',
  key = ['id'],
) {
  await database.query(`CREATE TABLE ${table} (${columns})`);
  return { port: 'postgres.table', config: { connection: 'db', table, key } };
}

export async function connectTo({ client }, name, { url }, settings) {
  await client.apply([{ kind: 'connection', name, type: 'http', url, ...settings }]);
  return { connection: name, path: '' };
}

/** Declares the connection `name` to a new folder, and gives its path. */
export async function newFolder({ client, dir }, name) {
  const path = await mkdtemp(join(dir, 'files-'));
  await client.apply([{ kind: 'connection', name, type: 'directory', path }]);
  return path;
}

const otherNats = () => startNats();

/** Declares the connection `name` to another NATS server, on which the stream `name` takes the subject `name`. */
export async function newStream(rig, name) {
  const server = await rig.shared(otherNats);
  await server.streams.add({ name, subjects: [name] });
  await rig.client.apply([{ kind: 'connection', name, type: 'nats', url: server.url }]);
  return server;
}

export async function appendAll({ client }, thread, size, eventOf) {
  for (const ids of batches(size, 1000)) await client.append(thread, ids.map(eventOf));
}

export const untilStatus = (rig, name, holds) =>
  until(rig, `the sync ${name}`, async () => holds(await rig.client.status(name)), POLL_MS);

/** Leaves `size` events waiting for the paused sync `name`, and gives the work of draining them. */
export async function backlog(rig, name, size, eventOf, sync, { dead = 0 } = {}) {
  await rig.client.apply([
    { kind: 'thread', name },
    { kind: 'sync', name, source: fromThread(name), ...sync },
  ]);
  const send = commandsFor(rig.client, name);
  await send('pause');
  await appendAll(rig, name, size, eventOf);
  return async () => {
    await send('resume');
    const { ledger } = await untilStatus(rig, name, (status) => {
      const { retrying, waiting } = status.ledger;
      return status.drives[0].lag === 0 && retrying + waiting === 0 && status;
    });
    deepStrictEqual(ledger, { retrying: 0, waiting: 0, uncertain: 0, dead });
  };
}

/** Declares the paused sync `name` into a new table, and gives the work of letting it deliver `size` items. */
export async function waitingSync(rig, name, size, sync) {
  await rig.client.apply([{ kind: 'sync', name, enabled: false, sink: await intoTable(rig, name), ...sync }]);
  return async () => {
    await commandsFor(rig.client, name)('resume');
    await untilStatus(rig, name, ({ delivered }) => delivered >= size);
  };
}

/** Fails unless `table` holds just the rows that the query gives. */
export async function checkRows({ database }, table, query) {
  const { rows } = await database.query(
    `(TABLE ${table} EXCEPT ALL (${query})) UNION ALL ((${query}) EXCEPT ALL TABLE ${table}) LIMIT 3`,
  );
  deepStrictEqual(
    rows,
    [],
    `These rows of ${table} are wrong or missing: ${JSON.stringify(rows).slice(0, 300)}`,
  );
}

/** An event, and the query for the rows that the first `size` of them become. */
export const plainEvent = (id) => ({ key: String(id), data: plainRecord(id) });
export const plainRecord = (id) => ({ id, v: `v${id}` });
export const plainRows = (size) => `SELECT n, 'v' || n FROM generate_series(1, ${size}) n`;
