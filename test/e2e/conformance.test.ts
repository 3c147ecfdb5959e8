import { randomBytes, randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Bus } from '#bus/bus';
import { loadCatalog } from '#catalog/load';
import { typeOf } from '#connections/types';
import { Database } from '#database/database';
import { signalSourceConformance } from '#testing/signal-conformance';
import { sinkConformance } from '#testing/sink-conformance';
import { sourceConformance } from '#testing/source-conformance';
import { Threads } from '#threads/threads';
import { useSystem } from '../support/system.js';

const catalog = await loadCatalog('');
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
    { id: randomUUID(), database: threads.database, scrub: String },
  );
  const reader = randomBytes(8).toString('hex');
  return {
    client,
    context: { connection: () => client, fields: ['id', 'value'], reader, principal: 'operator' },
  };
}

const technologies = Object.values(import.meta.glob('../support/fixtures/*.ts', { eager: true }));
const fixture = (side, name) => () =>
  technologies.find((each) => each[side]?.[name])[side][name]({ system, threads, connect });

describe.each([...catalog.sinks])('the sink %s', (name, port) => {
  for (const check of sinkConformance(port, fixture('sinks', name))) it(check.name, () => check.run());
});

describe.each([...catalog.sources])('the source %s', (name, port) => {
  const checks = technologies.some(({ signalSources }) => signalSources?.[name])
    ? signalSourceConformance(port, fixture('signalSources', name))
    : sourceConformance(port, fixture('sources', name));
  for (const check of checks) it(check.name, () => check.run());
});

it('fails a sink that confirms what it did not write', async () => {
  const liar = {
    ...catalog.sink('http'),
    open: () => ({ write: async (items) => items.map(() => ({ status: 'delivered' })) }),
  };
  const results = await Promise.allSettled(
    sinkConformance(liar, fixture('sinks', 'http')).map((check) => check.run()),
  );
  expect(results.filter(({ status }) => status === 'rejected')).toHaveLength(5);
});
