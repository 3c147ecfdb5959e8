#!/usr/bin/env node
// Times single requests, on a quiet system and beside a backfill. See README.md in this folder.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect, headers } from '@nats-io/transport-node';
import { order } from '../../dist/apps/cli/demo/orders.js';
import { interruption } from '../../dist/apps/cli/interruption.js';
import { timeRequests } from './harness/loops.js';
import { withRig } from './harness/rig.js';
import { pawl } from './workloads/events/pawl.js';
import { createOrders, loadAll } from './workloads/events/timing.js';

const BACKFILL = { name: 'orders-to-table', events: 2_000_000 };

const results = [];

async function time(situation, request, send, times) {
  const { p50, p99 } = await timeRequests(send, times);
  results.push({ situation, request, 'p50 ms': p50, 'p99 ms': p99 });
}

function check(holds, what) {
  if (!holds) throw new Error(`Not so: ${what}.`);
}

const syncOf = (name) => [
  { kind: 'thread', name },
  {
    kind: 'sync',
    name,
    source: { port: 'thread', config: { thread: name } },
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
  await loadAll(rig, backfill, BACKFILL.events, (id) => order(id));
  await backfill.start();
  await timeCommands(rig, nats, 'beside a backfill');
  await timeDelivery(rig, 'beside a backfill');
  check((await rig.client.status(BACKFILL.name)).drives[0].lag > 0, 'the backfill lasted');
  await backfill.close();
}

await withRig({ signal: interruption() }, async (rig) => {
  const { client, database, env } = rig;
  await createOrders(rig);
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
  } finally {
    await nats.close();
  }
  console.table(results);
  console.log(rig.machine, rig.peakMemory());
});
