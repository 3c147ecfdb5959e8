import { readdirSync } from 'node:fs';
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { gate, startEndpoint } from '../support/endpoint.js';
import { tempFolder } from '../support/folders.js';
import { range, tableSync, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';

const system = useSystem();

const each = { item: 'line', in: 'payload.lines', key: 'line.id' };
const order = (key, ...lines) => ({
  key,
  data: { lines: lines.map((line) => (line.id === undefined ? { id: line, v: 0 } : line)) },
});
const linesSync = () =>
  tableSync(system, {
    columns: 'id int primary key, v int check (v >= 0)',
    transform: { each, map: { id: 'line.id', v: 'line.v' } },
  });
const ids = async (sync) => (await sync.rows()).map(({ id }) => id);

describe('each, into a table', () => {
  it('deletes an element that vanishes, and all of them with the record', async () => {
    const sync = await linesSync();
    for (const [event, expected] of [
      [order('a', 1, 2, 3), [1, 2, 3]],
      [order('b', 7), [1, 2, 3, 7]],
      [order('a', 3, 4), [3, 4, 7]],
      [{ op: 'delete', key: 'a' }, [7]],
      [{ op: 'delete', key: '7' }, [7]],
      [order('b'), []],
    ]) {
      await sync.emit([event]);
      const { receipts } = await sync.drained();
      expect([await ids(sync), receipts]).toEqual([expected, expected.length]);
    }
  });

  it('ends as the latest change of each record says, however elements move between records and pages fall', async () => {
    const change = fc.record({
      key: fc.constantFrom('a', 'b', 'c'),
      lines: fc.option(fc.uniqueArray(fc.nat(5))),
    });
    const sync = await linesSync();
    const latest = new Map();
    for (const batch of await fc.sample(fc.array(change, { minLength: 1, maxLength: 6 }), {
      numRuns: 40,
      seed: 1,
    })) {
      await sync.emit(batch.map(({ key, lines }) => (lines ? order(key, ...lines) : { op: 'delete', key })));
      for (const { key, lines } of batch) latest.set(key, lines ?? []);
      const { receipts } = await sync.drained();
      const all = [...latest.values()].flat();
      expect([await ids(sync), receipts]).toEqual([[...new Set(all)].sort((a, b) => a - b), all.length]);
    }
  });

  it('delivers the good elements of a record, says how many were refused, and never replays old over new', async () => {
    const sync = await linesSync();
    await sync.emit([
      order('a', 1, { id: 2, v: -1 }, 3),
      order('b', { id: 5, v: -1 }, 6),
      order('b', { id: 6, v: 6 }, { id: 7, v: -1 }),
    ]);
    await sync.drained(3);
    expect(await ids(sync)).toEqual([1, 3, 6]);
    expect((await sync.ledger())[0].error).toEqual({
      code: 'check_violation',
      message: expect.stringMatching(/^1 of 3 elements were refused/),
    });
    await sync.change({ transform: { each, map: { id: 'line.id', v: 'line.v + 10' } } });
    await sync.command('replay');
    await sync.drained();
    expect((await sync.rows()).map(({ id, v }) => [id, v])).toEqual([
      [1, 10],
      [2, 9],
      [3, 10],
      [6, 16],
      [7, 9],
    ]);
  });

  it('refuses too many elements and two with one key, and keeps no receipts for events without a key', async () => {
    const sync = await linesSync();
    await sync.emit([
      order('many', ...range(1001)),
      order('twice', 1, 1),
      { data: { lines: 'none' } },
      order(undefined, 8, 9),
    ]);
    const { receipts } = await sync.drained(3);
    expect((await sync.ledger()).map(({ error }) => error.code)).toEqual([
      'row_too_large',
      'duplicate_element',
      'expression_failed',
    ]);
    expect([await ids(sync), receipts]).toEqual([[8, 9], 0]);
    const { results } = await system.client.preview({
      document: sync.document,
      samples: [order('a', 1, 2).data, order('a', { id: 1, v: -1 }).data],
    });
    expect(results).toMatchObject([
      { output: [{ id: 1 }, { id: 2 }] },
      { error: { code: 'check_violation' } },
    ]);
  });
});

describe.each(['http', 'http.once'])('each, into %s', (port) => {
  const sent = (endpoint) => endpoint.accepted.map(({ id }) => id);

  it('goes on from the element that failed, in order, under a key for each', async () => {
    let refusals = 2;
    const endpoint = await startEndpoint(({ body }) => (body.id === 2 && refusals-- > 0 ? 503 : 200));
    const sync = await webhookSync(system, endpoint, {
      port,
      transform: { each },
      retry: { base: '10ms' },
      config: { path: '/${{ element.id }}' },
    });
    await sync.emit([order('a', 1, 2, 3), order('a', 4)]);
    await sync.drained();
    expect(endpoint.requests.map(({ path }) => path).join('')).toBe('/1/2/2/2/3/4');
    expect(new Set(endpoint.requests.map(({ key }) => key)).size).toBe(4);
  });

  it('sends none twice when one hangs past its round and the worker dies meanwhile', async () => {
    const held = gate();
    const endpoint = await startEndpoint(({ body }) => (body.id === 2 ? held.opened : 200));
    const sync = await webhookSync(system, endpoint, { port, transform: { each } });
    await sync.emit([order('a', ...range(5))]);
    await expect
      .poll(
        async () =>
          (await system.ownSql(`select from pawl.ledger where parts::json->>'unsent' = '2'`)).length,
      )
      .toBe(1);
    await system.workers[0].end('SIGTERM');
    held.open(200);
    await system.revive();
    await sync.drained();
    expect(sent(endpoint)).toEqual(range(5));
  });
});

it('replays only the refused elements into an at-most-once sink', async () => {
  const endpoint = await startEndpoint(({ body }) => (body.id === 2 ? 422 : 200));
  const sync = await webhookSync(system, endpoint, { port: 'http.once', transform: { each } });
  await sync.emit([order('a', 1, 2, 3)]);
  await sync.drained(1);
  endpoint.answer = () => 200;
  await sync.command('replay');
  await sync.drained();
  expect(endpoint.accepted.map(({ id }) => id)).toEqual([1, 3, 2]);
});

describe('each, into other sinks', () => {
  async function splitInto(sink, ...documents) {
    const name = system.name('split');
    const source = { port: 'thread', config: { thread: name } };
    await system.client.apply([
      ...documents,
      { kind: 'thread', name },
      { kind: 'sync', name, source, transform: { each }, sink },
    ]);
    return (event) => system.client.append(name, [event]).then(() => system.drained(name));
  }

  it('gives a thread a record for each element, so that a delete takes only its own', async () => {
    const table = await tableSync(system);
    const emit = await splitInto({ port: 'thread', config: { thread: table.name } });
    for (const [event, expected] of [
      [order('a', 1, 2, 3), [1, 2, 3]],
      [order('a', 2, 3), [2, 3]],
      [{ op: 'delete', key: 'a' }, []],
    ]) {
      await emit(event);
      await table.drained();
      expect(await ids(table)).toEqual(expected);
    }
  });

  it('names a file by nothing but the element', async () => {
    const { path } = tempFolder();
    const emit = await splitInto(
      { port: 'file', config: { connection: 'lines', path: '${{ element.id }}.json' } },
      { kind: 'connection', name: 'lines', type: 'directory', path },
    );
    await emit(order('a', 1, 2));
    await emit(order('a', 2));
    expect(readdirSync(path)).toEqual(['2.json']);
  });
});

it('never deletes a record by its key because one of its elements has gone', async () => {
  const endpoint = await startEndpoint();
  const config = { path: '/lines', delete: { path: '/orders/${{ item.key }}' } };
  const sync = await webhookSync(system, endpoint, { transform: { each }, config });
  await sync.emit([order('a', 1, 2), order('a', 1), { op: 'delete', key: 'a' }]);
  await sync.drained();
  expect(endpoint.requests.map(({ path }) => path)).toEqual(['/lines', '/lines', '/lines', '/orders/a']);
});
