import { readFileSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { injectClock } from '../support/clock.js';
import { Endpoint, startEndpoint } from '../support/endpoint.js';
import { useSystem } from '../support/system.js';
import { inProject } from '../support/use-cli.js';

const system = useSystem();
const YEARLY = { name: 'yearly', cron: '0 0 29 2 *', payload: { n: 1 } };

async function timerSync(endpoint, schedules) {
  const name = system.name('timer');
  const document = {
    kind: 'sync',
    name,
    schedules,
    sink: { port: 'http', config: { connection: name, path: '/' } },
  };
  await system.client.apply([{ kind: 'connection', name, type: 'http', url: endpoint.url }, document]);
  onTestFinished(() => system.http('DELETE', `/automations/${name}`));
  return { name, document, drives: async () => (await system.client.status(name)).drives };
}

it('gives each schedule a drive, shows its firings, and fires on run_now', async () => {
  const endpoint = await startEndpoint();
  const { name, document, drives } = await timerSync(endpoint, [
    YEARLY,
    { name: 'past', once: '2020-01-01T00:00:00Z' },
  ]);
  await expect
    .poll(() => endpoint.accepted)
    .toEqual([{ schedule: 'past', due_at: '2020-01-01T00:00:00.000Z' }]);
  await expect.poll(drives).toMatchObject([
    { name: 'main', next_due_at: null },
    { name: 'past', next_due_at: null, next_firings: [] },
    { name: 'yearly', next_due_at: expect.stringContaining('-02-2'), next_firings: { length: 5 } },
  ]);

  await system.command(name, 'run_now', { drive: 'yearly' }, 'by-hand');
  await system.command(name, 'run_now', { drive: 'yearly' }, 'by-hand');
  await system.until(name, { delivered: 2 });
  expect(endpoint.accepted.slice(1)).toEqual([{ schedule: 'yearly', due_at: expect.any(String), n: 1 }]);

  const preview = await system.client.preview({
    document: { ...document, schedules: [YEARLY] },
    after: '2027-01-01T00:00:00Z',
  });
  expect(preview.firings.map(({ due_at }) => due_at.slice(0, 4))).toEqual([
    '2028',
    '2032',
    '2036',
    '2040',
    '2044',
  ]);
  expect(preview.results[0].output).toEqual({ schedule: 'yearly', due_at: '2028-02-29T00:00:00.000Z', n: 1 });
});

it('takes an edited schedule at once, and keeps a removed one only while its ledger has open rows', async () => {
  const endpoint = await startEndpoint(({ body }) => (body.schedule === 'bad' ? 422 : 200));
  const { name, document, drives } = await timerSync(endpoint, [
    YEARLY,
    { name: 'bad', once: '2020-01-01T00:00:00Z' },
  ]);
  await system.until(name, { ledger: { dead: 1 } });
  await system.client.apply([
    { ...document, schedules: [{ name: 'yearly', ticker: '100ms', catch_up: 'all' }] },
  ]);
  await expect.poll(() => endpoint.accepted.length).toBeGreaterThan(3);
  const instants = endpoint.accepted.map(({ due_at }) => Date.parse(due_at)).sort((a, b) => a - b);
  expect(instants).toEqual(instants.map((_, index) => instants[0] + 100 * index));

  const [{ item_key, drive }] = await system.ledger(name);
  expect(drive).toBe('bad');
  await system.command(name, 'discard', { keys: [item_key] });
  await system.command(name, 'pause');
  expect(await drives()).toMatchObject([
    { name: 'main' },
    { name: 'yearly', phase: 'paused', next_firings: [] },
  ]);
});

it('does not fire a schedule again that is only written differently', async () => {
  const endpoint = await startEndpoint();
  const past = { name: 'past', once: '2020-01-01T01:00:00+01:00', timezone: 'Europe/Berlin' };
  const { name, document, drives } = await timerSync(endpoint, [past, { name: 'hourly', interval: '60m' }]);
  await system.until(name, { delivered: 1 });
  const { next_firings } = (await drives())[1];
  const schedules = [
    { name: 'past', once: '2020-01-01T00:00:00Z' },
    { name: 'hourly', interval: '1h' },
  ];
  await system.client.apply([{ ...document, schedules }]);
  await expect.poll(drives).toMatchObject([{}, {}, { name: 'past', next_due_at: null, next_firings: [] }]);
  expect(endpoint.accepted).toHaveLength(1);
  expect((await drives())[1]).toMatchObject({ name: 'hourly', next_firings });
});

it('keeps an occurrence that was due while its destination was down, and then catches up with the latest', async () => {
  const endpoint = await new Endpoint().listen();
  await endpoint.close();
  const { drives } = await timerSync(endpoint, [{ name: 'tick', ticker: '50ms' }]);
  await expect.poll(drives).toMatchObject([{}, { phase: 'degraded', lag: 1 }]);
  const downAt = Date.now();
  await system.workers[0].end('SIGTERM');
  await endpoint.listen();
  onTestFinished(() => endpoint.close());
  await system.revive();
  await expect.poll(() => endpoint.accepted.length).toBeGreaterThan(1);
  const [kept, latest] = endpoint.accepted.map(({ due_at }) => Date.parse(due_at));
  expect(kept).toBeLessThan(downAt);
  expect(latest).toBeGreaterThan(downAt + 100);
});

it('refuses schedules that cannot work, and names the place', async () => {
  const sink = { port: 'http', config: { connection: 'c', path: '/' } };
  const schedules = [
    { name: 'main', cron: '0 0 * *' },
    { name: 'a', interval: '1s', payload: { due_at: 1 } },
  ];
  const documents = [
    { kind: 'sync', name: 'a', sink, schedules },
    { kind: 'sync', name: 'b', sink },
  ];
  const { body } = await system.http('POST', '/apply', { documents });
  expect(body.errors.map(({ document, path }) => [document, ...path].join('.'))).toEqual([
    '0.schedules.0.cron',
    '0.schedules.0.name',
    '0.schedules.1.payload.due_at',
    '1',
  ]);
});

it('runs the nightly example across both clock changes and an outage', async () => {
  const setClock = await injectClock(system);
  const documents = parseAllDocuments(readFileSync(inProject('examples/nightly/nightly.yaml'), 'utf8')).map(
    (each) => each.toJS(),
  );
  const closed = async () =>
    (await system.client.data('books')).items.map(({ attributes }) => attributes.due_at.slice(0, 16));
  const sleepsUntil = (instant) =>
    expect
      .poll(async () => (await system.client.status('nightly-close')).drives[1].next_firings[0])
      .toBe(`${instant}:00.000Z`);
  const expected = [];
  const pass = async (now, next, ...due) => {
    await setClock(`${now}Z`);
    await expect.poll(closed).toEqual((expected.push(...due), expected));
    await sleepsUntil(next);
  };

  await setClock('2030-03-30T00:00Z');
  await system.client.apply(documents);
  await sleepsUntil('2030-03-30T01:30');
  await pass('2030-03-30T01:29:59.7', '2030-03-31T01:00', '2030-03-30T01:30');
  await pass('2030-03-31T00:59:59.7', '2030-04-01T00:30', '2030-03-31T01:00');

  await system.workers[0].end('SIGTERM');
  await setClock('2030-04-03T12:00Z');
  await system.revive();
  await pass(
    '2030-04-03T12:00',
    '2030-04-04T00:30',
    '2030-04-01T00:30',
    '2030-04-02T00:30',
    '2030-04-03T00:30',
  );

  await system.client.deleteAutomation('nightly-close', 'summer');
  await setClock('2030-10-26T12:00Z');
  await system.client.apply(documents);
  await pass('2030-10-27T00:29:59.7', '2030-10-28T01:30', '2030-10-27T00:30');
  await pass('2030-10-27T01:30', '2030-10-28T01:30');
  await pass('2030-10-28T01:29:59.7', '2030-10-29T01:30', '2030-10-28T01:30');
  expect((await system.client.runs('close-day')).items).toHaveLength(expected.length);
});
