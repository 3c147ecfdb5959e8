import pg from 'pg';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Bus } from '#bus/bus';
import { Client } from '#client/client';
import { Database } from '#database/database';
import { replanned } from '#database/statement';
import { PortReservations } from '#local/ports';
import { gate, startEndpoint } from '../support/endpoint.js';
import { Proxy } from '../support/proxy.js';
import { range, tableSync, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
/** Far beyond a test's own time-out. */
const NEVER_MS = 3_600_000;

async function proxyTo(url, finished = onTestFinished) {
  const proxy = await new Proxy(url).up();
  finished(() => proxy.down());
  return proxy;
}

describe.concurrent('a connection that falls silent', () => {
  it("to Pawl's Postgres is given up with the idle ones, and its locks are freed", async ({
    onTestFinished,
  }) => {
    const proxy = await proxyTo(system.servers.databaseUrl, onTestFinished);
    const database = await Database.open(proxy.url, 'test', []);
    onTestFinished(() => database.close());
    await Promise.all(range(5).map(() => database.query(replanned('select pg_sleep(0.1)'))));
    const lock = replanned('select pg_advisory_xact_lock(1)');
    const hanging = database.transaction(async (transaction) => {
      await transaction.query(lock);
      proxy.halfOpen(NEVER_MS);
      await transaction.query(lock);
    });
    await expect(hanging).rejects.toThrow('fallen silent');
    expect(await database.query(lock)).toHaveLength(1);
  });

  it('is told from a statement that is slow', async ({ onTestFinished }) => {
    const database = await Database.open(system.servers.databaseUrl, 'test', []);
    onTestFinished(() => database.close());
    expect(await database.query(replanned('select pg_sleep(7)'))).toHaveLength(1);
  });

  it('to NATS is replaced, even with more to send than it takes', async ({ expect, onTestFinished }) => {
    const proxy = await proxyTo(system.servers.serviceNatsUrl, onTestFinished);
    const bus = await Bus.open(proxy.url, 'test');
    onTestFinished(() => bus.close());
    proxy.stall(true);
    for (const _ of range(4)) bus.nats.publish('nowhere', Buffer.alloc(7_000_000));
    await expect.poll(() => bus.connected).toBe(false);
    proxy.stall(false);
    await expect.poll(() => bus.connected).toBe(true);
  });
});

it("a silent connection to a destination does not keep a sync waiting for the round's deadline", async () => {
  const proxy = await proxyTo(system.env.database_url);
  const sync = await tableSync(system, { url: proxy.url, round: { timeout: '1h' } });
  await sync.emit([{ data: { id: 1 } }]);
  await sync.drained();
  proxy.halfOpen(NEVER_MS);
  await sync.emit([{ data: { id: 2 } }]);
  await sync.drained();
  expect(await sync.rows('id')).toEqual([{ id: 1 }, { id: 2 }]);
});

it('an intake that is starting tells clients to try again, and outlasts an outage while it sets itself up', async () => {
  const ports = new PortReservations();
  onTestFinished(() => ports.release());
  const [port, proxy] = [await ports.reserveAny(), await proxyTo(system.servers.databaseUrl)];
  const holder = new pg.Client(system.servers.databaseUrl);
  onTestFinished(() => holder.end());
  await holder.connect();
  await holder.query(`select pg_advisory_lock(hashtext('pawl.bootstrap'))`);
  const intake = system.service('intake', { PAWL_PORT: port, PAWL_DATABASE_URL: proxy.url });
  onTestFinished(() => intake.kill());
  const started = intake.start();
  const waiting = `select from pg_locks where locktype = 'advisory' and not granted`;
  await expect.poll(() => system.ownSql(waiting), { timeout: 90_000 }).toHaveLength(1);
  const client = new Client({ url: `http://127.0.0.1:${port}`, token: system.token });
  await expect(client.health()).rejects.toMatchObject({ status: 503, code: 'unavailable' });
  proxy.cut();
  await holder.query('select pg_advisory_unlock_all()');
  await started;
  expect(await client.health()).toMatchObject({ healthy: true });
});

it('an intake that is stopped answers the request under way, and then ends although its client stays connected', async () => {
  const answer = gate();
  const sync = await webhookSync(system, await startEndpoint());
  const body = new ReadableStream({
    start: (stream) => stream.enqueue(Buffer.from('{"data":1}\n')),
    pull: (stream) => answer.opened.then(() => stream.close()),
  });
  const { url } = system.intake;
  const headers = { authorization: `Bearer ${system.token}` };
  const reply = fetch(`${url}/api/v1/threads/${sync.name}/events`, {
    method: 'POST',
    headers,
    body,
    duplex: 'half',
  });
  await system.client.health();
  const ended = system.intake.end('SIGTERM');
  await expect
    .poll(() =>
      fetch(`${url}/health/live`).then(
        () => 'open',
        () => 'closed',
      ),
    )
    .toBe('closed');
  answer.open();
  expect(await (await reply).json()).toEqual({ appended: 1, duplicates: 0 });
  expect(await ended).toBe(0);
});

it('a sink that becomes at-most-once does not send again what it has tried', async () => {
  const endpoint = await startEndpoint(({ body }) => (body === 1 ? 'drop' : 200));
  const sync = await webhookSync(system, endpoint, { retry: { base: '1h' } });
  await sync.emit([1, 2].map((data) => ({ key: 'a', data })));
  await sync.until({ ledger: { retrying: 1, waiting: 1 } });
  await sync.change({ sink: { ...sync.document.sink, port: 'http.once' } });
  expect((await sync.command('replay')).outcome).toEqual({ replayed: 0 });
  await sync.until({ ledger: { retrying: 0, waiting: 1, uncertain: 1 } });
  await sync.command('discard', { keys: ['a'] });
  await sync.drained();
  expect(endpoint.requests.map(({ body }) => body)).toEqual([1, 2]);
});
