#!/usr/bin/env node
// Times single requests, on a quiet system and beside a backfill. See README.md in this folder.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { connect, headers } from '@nats-io/transport-node';
import { order } from '../../dist/apps/cli/demo/orders.js';
import { interruption } from '../../dist/apps/cli/interruption.js';
import { withRig } from './harness/rig.js';
import { pawl } from './workloads/drain/pawl.js';

const BACKFILL = { name: 'orders-to-table', events: 2_000_000 };
const DEAD_ROWS = 1_000_000;
const TIMES = 100;
const BATCH = 10_000;

const results = [];

async function time(situation, request, send, times = TIMES) {
  const spent = [];
  for (let n = 0; n < times; n++) {
    const startedAt = performance.now();
    await send(n);
    spent.push(performance.now() - startedAt);
    await delay(10);
  }
  spent.sort((a, b) => a - b);
  const at = (share) => Number(spent[Math.ceil(share * times) - 1].toFixed(1));
  results.push({ situation, request, 'p50 ms': at(0.5), 'p99 ms': at(0.99) });
}

function check(holds, what) {
  if (!holds) throw new Error(`Not so: ${what}.`);
}

const syncOf = (name, transform) => [
  { kind: 'thread', name },
  {
    kind: 'sync',
    name,
    source: { port: 'thread', config: { thread: name } },
    transform,
    sink: { port: 'postgres.table', config: { connection: 'shop', table: 'quiet', key: ['id'] } },
  },
];

async function timeCommands({ client, env }, nats, situation) {
  const body = () => ({ command: 'run_now', request_id: randomUUID(), input: {} });
  const applied = ({ state }) => check(state === 'applied', 'the command was applied');
  const options = { headers: headers(), timeout: 10_000 };
  options.headers.set('Authorization', `Bearer ${env.token}`);
  await time(situation, 'command over HTTP', async () => applied(await client.command('quiet', body())));
  await time(situation, 'command over NATS', async () => {
    const message = JSON.stringify({ automation: 'quiet', ...body() });
    applied((await nats.request('pawl.command', message, options)).json());
  });
}

async function timeDelivery({ client, database }, situation) {
  await time(situation, 'append to row committed', async (n) => {
    const notified = once(database, 'notification', { signal: AbortSignal.timeout(10_000) });
    await Promise.all([client.append('quiet', [{ data: { id: n, v: n } }]), notified]);
  });
}

async function timeRefusals({ client }) {
  const refused = (code, body) => async () => {
    const error = await client.append('quiet', body).catch((problem) => problem);
    check(error.code === code, `the append was refused with ${code}`);
  };
  await time('quiet', 'refuse a 33 MiB body', refused('body_too_large', Buffer.alloc(33 << 20, ' ')), 10);
  await time(
    'quiet',
    'refuse a 5 MiB event',
    refused('row_too_large', `{"data":"${'x'.repeat(5 << 20)}"}`),
    10,
  );
  await time('quiet', 'refuse 30 MiB of nesting', refused('json_too_deep', Buffer.alloc(30 << 20, '[')), 10);
}

async function besideBackfill(rig, nats, backfill) {
  for (let first = 1; first <= BACKFILL.events; first += BATCH) {
    await backfill.load(Array.from({ length: BATCH }, (_, index) => order(first + index)));
  }
  await backfill.start();
  await timeCommands(rig, nats, 'beside a backfill');
  await timeDelivery(rig, 'beside a backfill');
  check((await rig.client.status(BACKFILL.name)).drives[0].lag > 0, 'the backfill lasted');
  await backfill.close();
}

async function overLargeLedger({ client, signal }) {
  await client.apply(syncOf('failing', { map: { id: 'payload.id', v: 'payload.missing' } }));
  for (let first = 0; first < DEAD_ROWS; first += BATCH) {
    await client.append(
      'failing',
      Array.from({ length: BATCH }, (_, index) => ({ data: { id: first + index } })),
    );
  }
  const giveUp = AbortSignal.any([signal, AbortSignal.timeout(300_000)]);
  while ((await client.status('failing')).ledger.dead < DEAD_ROWS)
    await delay(200, undefined, { signal: giveUp });
  const situation = 'a million dead rows';
  await time(situation, 'status', () => client.status('failing'));
  await time(situation, 'health', () => client.health());
  await time(situation, 'ledger page of 100', () => client.ledger('failing'));
}

await withRig(interruption(), async (rig) => {
  const { client, database, env } = rig;
  await database.query(await readFile(new URL('../../examples/orders/table.sql', import.meta.url), 'utf8'));
  await database.query(`
    CREATE TABLE quiet (id int PRIMARY KEY, v int);
    CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NOTIFY quiet; RETURN NULL; END';
    CREATE TRIGGER tell AFTER INSERT OR UPDATE ON quiet FOR EACH ROW EXECUTE FUNCTION tell();
    LISTEN quiet`);
  const backfill = await pawl.open(rig);
  const [, quiet] = syncOf('quiet');
  await client.apply(syncOf('quiet'));
  const { host, username: user, password: pass } = new URL(env.nats_url);
  const nats = await connect({ servers: host, user, pass });
  try {
    await timeCommands(rig, nats, 'quiet');
    await timeDelivery(rig, 'quiet');
    await time('quiet', 'preview of 5 samples', () => client.preview({ document: quiet }));
    await timeRefusals(rig);
    await besideBackfill(rig, nats, backfill);
    await overLargeLedger(rig);
  } finally {
    await nats.close();
  }
  console.table(results);
  console.log(rig.machine, rig.peakMemory());
});
