import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connect, type NatsConnection } from '@nats-io/transport-node';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { ensurePrograms } from './programs.js';
import { startServers, type Servers } from './servers.js';

// mkdtemp makes a 0700 folder, which the user who stands in for root cannot enter by its path.
const dir = mkdtempSync(join(tmpdir(), 'pawl "servers" é-'));
let servers: Servers;

beforeAll(async () => {
  servers = await startServers({ dir, programs: await ensurePrograms(() => {}) });
}, 300_000);

afterAll(async () => {
  await servers.stop();
  rmSync(dir, { recursive: true });
});

async function query(url: string, text: string): Promise<unknown[]> {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query({ text, rowMode: 'array' }).finally(() => client.end())).rows.flat();
}

async function connectNats(address: string): Promise<NatsConnection> {
  const { host, username, password } = new URL(address);
  const connection = await connect({ servers: host, user: username, pass: password });
  onTestFinished(() => connection.close());
  return connection;
}

describe('Postgres', () => {
  it('is fully durable, speaks UTF-8 and listens only on loopback', async () => {
    const names = '{fsync,synchronous_commit,server_encoding,listen_addresses,is_superuser}';
    const settings = await query(servers.databaseUrl, `SELECT current_setting(unnest('${names}'::text[]))`);
    expect(settings).toEqual(['on', 'on', 'UTF8', '127.0.0.1', 'off']);
  });

  it('lets the scratch role create tables and follow their changes', async () => {
    const scratch = (text: string) => query(servers.scratchDatabaseUrl, text);
    await scratch('CREATE SCHEMA shop CREATE TABLE orders (id int)');
    await scratch('CREATE TABLE notes (id int)');
    await scratch('CREATE PUBLICATION orders FOR TABLE shop.orders');
    const slot = "SELECT slot_name FROM pg_create_logical_replication_slot('orders', 'pgoutput', true)";
    expect(await scratch(slot)).toEqual(['orders']);
  });

  it("keeps the scratch role out of Pawl's database", async () => {
    const url = new URL(servers.scratchDatabaseUrl);
    url.pathname = new URL(servers.databaseUrl).pathname;
    await expect(query(url.href, 'SELECT 1')).rejects.toMatchObject({ code: '28000' });
  });

  it('refuses a wrong password', async () => {
    const url = new URL(servers.databaseUrl);
    url.password = 'wrong';
    await expect(query(url.href, 'SELECT 1')).rejects.toMatchObject({ code: '28P01' });
  });
});

describe('NATS', () => {
  it("stores a client's large event and acknowledges it", async () => {
    const manager = await jetstreamManager(await connectNats(servers.serviceNatsUrl));
    await manager.streams.add({ name: 'orders', subjects: ['pawl.thread.orders'] });
    const client = await connectNats(servers.clientNatsUrl);
    const acknowledgement = await jetstream(client).publish('pawl.thread.orders', Buffer.alloc(7 << 20));
    expect(acknowledgement).toMatchObject({ stream: 'orders', seq: 1 });
  });

  it("carries a client's command to a service, and the answer back", async () => {
    const service = await connectNats(servers.serviceNatsUrl);
    service.subscribe('pawl.command', { callback: (_, message) => void message.respond('applied') });
    await service.flush();
    const client = await connectNats(servers.clientNatsUrl);
    expect((await client.request('pawl.command', '{}')).string()).toBe('applied');
  });

  it.each(['pawl.internal.wake', '$JS.API.STREAM.LIST'])(
    'refuses a client that publishes %s',
    async (subject) => {
      const client = await connectNats(servers.clientNatsUrl);
      await expect(client.request(subject)).rejects.toThrow(/permissions violation/i);
    },
  );

  it("refuses a client that subscribes to others' commands", async () => {
    const client = await connectNats(servers.clientNatsUrl);
    expect(String(await client.subscribe('pawl.command').closed)).toMatch(/permissions violation/i);
  });

  it("keeps a client's reply address out of the services' account", async () => {
    const service = await connectNats(servers.serviceNatsUrl);
    await (
      await jetstreamManager(service)
    ).streams.add({ name: 'replies', subjects: ['pawl.thread.replies'] });
    const internal = service.subscribe('pawl.internal.>');
    await service.flush();
    const client = await connectNats(servers.clientNatsUrl);
    client.publish('pawl.thread.replies', '{}', { reply: 'pawl.internal.wake' });
    // Acknowledgements leave in order, so the first one has been routed once this one is back.
    await client.request('pawl.thread.replies', '{}');
    await service.flush();
    expect(internal.getReceived()).toBe(0);
  });

  it('refuses a connection without a password', async () => {
    await expect(connect({ servers: new URL(servers.clientNatsUrl).host })).rejects.toThrow(/authorization/i);
  });
});
