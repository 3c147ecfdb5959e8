import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Bus } from '#bus/bus';
import { catalog } from '#catalog/built-in';
import { typeOf } from '#connections/types';
import { Database } from '#database/database';
import { parseJson } from '#expression/json';
import { sinkConformance } from '#testing/sink-conformance';
import { sourceConformance } from '#testing/source-conformance';
import { Threads } from '#threads/threads';
import { Endpoint } from '../support/endpoint.js';
import { Proxy } from '../support/proxy.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
let threads;

beforeAll(async () => {
  const { databaseUrl, serviceNatsUrl } = system.servers;
  threads = new Threads(await Database.open(databaseUrl, 'test', []), await Bus.open(serviceNatsUrl, 'test'));
});
afterAll(() => Promise.all([threads.database.close(), threads.bus.close()]));

function connect(document) {
  const client = typeOf(document).open(
    { name: 'c', ...document },
    { database: threads.database, scrub: String },
  );
  return { client, context: { connection: () => client, fields: ['id', 'value'] } };
}

async function tableFixture() {
  const table = system.name('table');
  await system.sql(`create table ${table} (id text primary key, value text check (value <> 'refused'))`);
  const proxy = await new Proxy(system.env.database_url).up();
  const { client, context } = connect({ type: 'postgres', url: proxy.url });
  return {
    config: { connection: 'c', table, key: ['id'] },
    context,
    refusedValue: 'refused',
    read: async () =>
      Object.fromEntries((await system.sql(`select * from ${table}`)).map(({ id, value }) => [id, value])),
    setDown: (isDown) => (isDown ? proxy.down() : proxy.up()),
    close: () => client.close().then(() => proxy.down()),
  };
}

async function webhookFixture() {
  const endpoint = await new Endpoint(({ body }) => (body.value === 'refused' ? 422 : 200)).listen();
  const { client, context } = connect({ type: 'http', url: endpoint.url });
  const received = () =>
    endpoint.requests.filter(({ status }) => status === 200).map(({ raw }) => parseJson(raw));
  return {
    config: { connection: 'c', path: '/records' },
    context,
    refusedValue: 'refused',
    read: async () => Object.fromEntries(received().map(({ id, value }) => [id, String(value)])),
    setDown: (isDown) => (isDown ? endpoint.close() : endpoint.listen()),
    close: () => client.close().then(() => endpoint.close()),
  };
}

async function threadFixture() {
  const name = system.name('thread');
  await system.client.apply([{ kind: 'thread', name }]);
  const add = (records) =>
    system.client.append(
      name,
      records.map((data) => ({ data })),
    );
  return { config: { thread: name }, context: { threads }, add, close: async () => {} };
}

const sinkFixtures = { 'postgres.table': tableFixture, http: webhookFixture, 'http.once': webhookFixture };
const sourceFixtures = { thread: threadFixture };

describe.each([...catalog.sinks])('the sink %s', (name, port) => {
  for (const check of sinkConformance(port, sinkFixtures[name])) it(check.name, () => check.run());
});

describe.each([...catalog.sources])('the source %s', (name, port) => {
  for (const check of sourceConformance(port, sourceFixtures[name])) it(check.name, () => check.run());
});

it('fails a sink that confirms what it did not write', async () => {
  const liar = {
    ...catalog.sink('http'),
    open: () => ({ write: async (items) => items.map(() => ({ status: 'delivered' })) }),
  };
  const results = await Promise.allSettled(sinkConformance(liar, webhookFixture).map((check) => check.run()));
  expect(results.filter(({ status }) => status === 'rejected')).toHaveLength(4);
});
