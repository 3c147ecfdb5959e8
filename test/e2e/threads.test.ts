import { connect, headers } from '@nats-io/transport-node';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { accessEntities } from '#access/entities';
import { Client } from '#client/client';
import { slowestReader } from '#automation/drives/store/lags';
import { Database } from '#database/database';
import { resourceEntity } from '#documents/store/resources';
import { pruneThreads } from '#threads/prune';
import { Threads } from '#threads/threads';
import { startEndpoint } from '../support/endpoint.js';
import { range, tableSync, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const row = (id, rest = {}) => ({ data: { id, v: 0 }, ...rest });
const TYPED = {
  events: {
    placed: { schema: { type: 'object', required: ['id'], properties: { id: { type: 'integer' } } } },
  },
};
const stateOf = async ({ name }) => (await system.bus.manager.streams.info(`PAWL_THREAD_${name}`)).state;
let client;

beforeAll(async () => {
  const { host, username: user, password: pass } = new URL(system.env.nats_url);
  client = await connect({ servers: host, user, pass });
});
afterAll(() => client.close());

async function publish({ name }, body, id?) {
  const header = headers();
  if (id) header.set('Nats-Msg-Id', id);
  const text = typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
  return (await client.request(`pawl.thread.${name}`, text, { headers: header, timeout: 10_000 })).json();
}

describe('appending over HTTP', () => {
  it('takes one event, an array or JSON Lines, under any content type, and counts lag in events', async () => {
    const sync = await tableSync(system, { enabled: false });
    const bodies = [
      JSON.stringify(row(1), null, 2),
      JSON.stringify([row(2), row(3)], null, 2),
      '\ufeff{"data":{"id":4}}\r\n\r\n{"data":{"id":5}}\r\n',
      '[]',
    ];
    const types = [
      'application/json',
      'application/x-www-form-urlencoded',
      'application/x-ndjson',
      'text/plain',
    ];
    const answers = [];
    for (const [n, body] of bodies.entries())
      answers.push(
        await system.http('POST', `/threads/${sync.name}/events`, body, { 'content-type': types[n] }),
      );
    expect(answers.map(({ body }) => body.appended)).toEqual([1, 2, 2, 0]);
    expect(await sync.status()).toMatchObject({ lag: 5 });
    await sync.command('resume');
    expect(await sync.drained()).toMatchObject({ delivered: 5 });
  });

  it.each(
    [
      ['{"type":"placed","data":{"id":1},}', 422, 'not valid JSON'],
      ['{"type":"placed","id":1}', 422, 'no "data"'],
      ['{"type":"placed","data":{"id":1},"kye":1}', 422, 'did you mean "key"'],
      ['{"type":"plced","data":{"id":1}}', 422, 'did you mean "placed"'],
      ['{"type":"placed","data":{"id":"one"}}', 422, 'data.id: must be integer'],
      ['{"op":"delete"}', 422, 'needs a "key"'],
      ['{"type":"placed","data":{"id":1}', 422, 'never closed'],
      [`{"data":${'['.repeat(200)}`, 422, 'limit of 128'],
      [`{"data":"${'x'.repeat(5_000_000)}"}`, 413, 'max_row_bytes'],
    ].map(([line, status, cause]) => ({ line, status, cause })),
  )('names the line of an event with $cause, and stores none', async ({ line, status, cause }) => {
    const sync = await tableSync(system, { thread: TYPED });
    const good = `${JSON.stringify(row(1, { type: 'placed' }))}\n`.repeat(20_000);
    const answer = await system.http('POST', `/threads/${sync.name}/events`, `${good}${line}\n`);
    expect(answer).toMatchObject({ status, body: { line: 20_001, detail: expect.stringContaining(cause) } });
    expect(await stateOf(sync)).toMatchObject({ messages: 0 });
  });

  it('stores an id once within the window, also under concurrent appends', async () => {
    const sync = await webhookSync(system, await startEndpoint(), { enabled: false });
    const batch = (from) => range(5000, from).map((n) => row(n, { id: `e${n}` }));
    const answers = await Promise.all([
      sync.emit(batch(0)),
      sync.emit(batch(2500)),
      sync.emit([...batch(0), ...batch(0)]),
    ]);
    expect(answers.reduce((sum, { appended }) => sum + appended, 0)).toBe(7500);
    expect(await sync.status()).toMatchObject({ lag: 7500 });
    expect(await sync.emit([row(1, { id: 'e1' }), row(2)])).toEqual({ appended: 1, duplicates: 1 });
  });

  it('packs appends that arrive together, and keeps the order and the answer of each', async () => {
    const endpoint = await startEndpoint();
    const sync = await webhookSync(system, endpoint);
    const batch = (key) => range(5).map((v) => ({ key, data: { key, v } }));
    const answers = await Promise.all(range(200).map((key) => sync.emit(batch(key))));
    expect(answers).toEqual(range(200).map(() => ({ appended: 5, duplicates: 0 })));
    expect((await stateOf(sync)).messages).toBeLessThan(200);
    await sync.drained();
    const seen = (key) => endpoint.requests.filter(({ body }) => body.key === key).map(({ body }) => body.v);
    expect(range(200).map(seen)).toEqual(range(200).map(() => range(5)));
  });

  it('keeps the order of each append when large and small ones arrive together', async () => {
    const endpoint = await startEndpoint();
    const sync = await webhookSync(system, endpoint);
    const pad = (key, v) => 'x'.repeat((key + v) % 3 === 0 ? 10 : 300_000);
    const batch = (key) => range(5).map((v) => ({ key, data: { key, v, pad: pad(key, v) } }));
    const answers = await Promise.all(range(8).map((key) => sync.emit(batch(key))));
    expect(answers).toEqual(range(8).map(() => ({ appended: 5, duplicates: 0 })));
    expect(await sync.drained()).toMatchObject({ delivered: 40 });
    const seen = (key) => endpoint.requests.filter(({ body }) => body.key === key).map(({ body }) => body.v);
    expect(range(8).map(seen)).toEqual(range(8).map(() => range(5)));
  });

  it('tells apart ids that are long or oddly spelled', async () => {
    const sync = await tableSync(system, { enabled: false });
    const long = 'é'.repeat(127);
    const events = [`${long}a`, `${long}b`, 'NULL', 'a"b', 'a\\b', '{a,b}', 'a', 'a ', 'A'].map((id) =>
      row(1, { id }),
    );
    expect(await sync.emit(events)).toEqual({ appended: 9, duplicates: 0 });
    expect(await sync.emit(events)).toEqual({ appended: 0, duplicates: 9 });
    const numbered = ['9007199254740992', '9007199254740993'].map((id) => `{"id":${id},"data":1}`);
    expect(await sync.emit(numbered.join('\n'))).toEqual({ appended: 2, duplicates: 0 });
  });

  it('takes an id again after the window', async () => {
    const sync = await tableSync(system, { thread: { dedupe_window: '1s' } });
    const append = async () => (await sync.emit([row(1, { id: 'a' })])).appended;
    expect([await append(), await append()]).toEqual([1, 0]);
    await expect.poll(append).toBe(1);
  });

  it('stores an id once even if intake died between storing the event and indexing it', async () => {
    const sync = await tableSync(system);
    await system.bus.jetstream.publish(
      `pawl.internal.thread.${sync.name}.ids`,
      JSON.stringify(row(1, { id: 'a' })),
    );
    expect(await sync.emit([row(1, { id: 'a' }), row(2, { id: 'b' })])).toEqual({
      appended: 1,
      duplicates: 1,
    });
  });

  it('stores an id once that a large append repeats', async () => {
    const sync = await tableSync(system, { enabled: false });
    const events = range(500).map((n) => row(n, { id: `e${n % 400}` }));
    expect(await sync.emit(events)).toEqual({ appended: 400, duplicates: 100 });
  });

  it('finds unindexed ids while two intakes are sent them again, without a deadlock', async () => {
    const sync = await tableSync(system, { enabled: false });
    const other = await system.replica('intake');
    const clients = [system.client, new Client({ url: other.url, token: system.token })];
    const batch = (from) => range(1000, from).map((n) => row(n, { id: `e${n}`.padEnd(250, '.') }));
    for (const from of range(5).map((round) => round * 10_000)) {
      const lines = batch(from).map((event) => JSON.stringify(event));
      await system.bus.jetstream.publish(`pawl.internal.thread.${sync.name}.ids`, lines.join('\n'));
      const answers = await Promise.all(
        range(6).map((n) => clients[n % 2].append(sync.name, batch(from + n * 300))),
      );
      expect(answers.reduce((sum, { appended }) => sum + appended, 0)).toBe(1500);
    }
  });
});

describe('publishing from a NATS client', () => {
  it('is acknowledged by JetStream, and a malformed event becomes a dead item that stops nothing', async () => {
    const sync = await tableSync(system, { thread: { ...TYPED, nats: true }, source: { type: 'placed' } });
    const placed = (id) => row(id, { type: 'placed' });
    expect(await publish(sync, placed(1))).toMatchObject({ seq: 1 });
    const huge = { type: 'placed', data: { id: 9, text: 'x'.repeat(5_000_000) } };
    for (const body of [
      'not json',
      '',
      Buffer.from([0xff, 0]),
      [placed(2), placed('two'), placed(3)],
      huge,
      '[]',
      placed(4),
    ])
      await publish(sync, body);
    await sync.drained(5);
    expect((await sync.rows()).map(({ id }) => id)).toEqual([1, 2, 3, 4]);
    const ledger = await sync.ledger();
    expect(ledger.at(-2).error).toEqual({
      code: 'malformed_event',
      message: expect.stringMatching(/message 5, event 2: data\.id/),
    });
    expect(ledger.at(-1).error).toEqual({
      code: 'row_too_large',
      message: expect.stringContaining('message 6'),
    });
  });

  it('delivers an id once, whichever way it came first', async () => {
    const endpoint = await startEndpoint();
    const sync = await webhookSync(system, endpoint, { thread: { nats: true } });
    await publish(sync, row(1), 'a');
    expect(await publish(sync, row(1), 'a')).toMatchObject({ duplicate: true });
    await sync.emit([row(1, { id: 'a' }), row(2, { id: 'b' })]);
    await publish(sync, row(2), 'b');
    await sync.drained();
    expect(endpoint.accepted.map(({ id }) => id).sort((a, b) => a - b)).toEqual([1, 2]);
  });

  it('reads many single events', async () => {
    const sync = await tableSync(system, {
      thread: { nats: true },
      enabled: false,
      round: { page_size: 700 },
    });
    await Promise.all(range(3000).map((id) => publish(sync, row(id))));
    await sync.command('resume');
    expect(await sync.drained()).toMatchObject({ delivered: 3000 });
  });

  it('reaches no thread without `nats: true`, no internal subject and no JetStream API', async () => {
    const sync = await tableSync(system);
    await sync.emit([row(1)]);
    const stream = `PAWL_THREAD_${sync.name}`;
    for (const subject of [
      `pawl.thread.${sync.name}`,
      `pawl.internal.thread.${sync.name}.lines`,
      `$JS.API.STREAM.PURGE.${stream}`,
    ]) {
      await expect(client.request(subject, JSON.stringify(row(2)), { timeout: 500 })).rejects.toThrow();
    }
    expect(await stateOf(sync)).toMatchObject({ messages: 1, last_seq: 1 });
  });
});

describe('a cursor', () => {
  async function readThenPaused(thread = {}) {
    const sync = await tableSync(system, { thread });
    for (const id of range(3)) await sync.emit([row(id)]);
    await sync.drained();
    await sync.command('pause');
    return sync;
  }

  it('blocks with source_gap if unread events were removed', async () => {
    const sync = await readThenPaused();
    for (const id of range(2, 3)) await sync.emit([row(id)]);
    await system.bus.manager.streams.purge(`PAWL_THREAD_${sync.name}`, { seq: 5 });
    await sync.command('resume');
    await sync.until({ phase: 'blocked', delivered: 3, last_error: { code: 'source_gap' } });
  });

  it.each([0, 1, 5])(
    'blocks with source_gap if the stream was recreated and has %i events',
    async (count) => {
      const sync = await readThenPaused();
      await system.bus.manager.streams.delete(`PAWL_THREAD_${sync.name}`);
      await system.client.apply([{ kind: 'thread', name: sync.name }]);
      for (const id of range(count, 10)) await sync.emit([row(id)]);
      await sync.command('resume');
      await sync.until({ phase: 'blocked', delivered: 3, last_error: { code: 'source_gap' } });
    },
  );

  it('keeps retention from pruning what its drive has yet to read', async () => {
    const sync = await readThenPaused({ retention: '1h' });
    await sync.emit([row(3)]);
    const database = await Database.open(system.servers.databaseUrl, 'test', [
      ...accessEntities,
      resourceEntity,
    ]);
    const prune = (now) => pruneThreads(new Threads(database, system.bus), slowestReader, now);
    await prune(Date.now());
    expect(await stateOf(sync)).toMatchObject({ first_seq: 1 });
    await prune(Date.now() + 7_200_000);
    expect(await stateOf(sync)).toMatchObject({ first_seq: 3 });

    await sync.command('resume');
    expect(await sync.drained()).toMatchObject({ delivered: 4 });
    await sync.command('delete');
    const cutoff = Date.now() + 1;
    await expect.poll(Date.now).toBeGreaterThan(cutoff);
    await sync.emit([row(4)]);
    await prune(cutoff + 3_600_000);
    await database.close();
    expect(await stateOf(sync)).toMatchObject({ first_seq: 5, messages: 1 });
  });

  it('of an idle drive keeps no consumer, and is found by the sweep if its wake-up is lost', async () => {
    const sync = await tableSync(system);
    await sync.emit([row(1)]);
    await sync.drained();
    await expect
      .poll(() => system.ownSql('select from pawl.slots where held_until is null and due_at is null'))
      .toHaveLength(1);
    await expect.poll(() => stateOf(sync)).toMatchObject({ consumer_count: 0 });
    await system.dispatcher.kill();
    await sync.emit([row(2)]);
    await system.revive();
    expect(await sync.drained()).toMatchObject({ delivered: 2 });
  });
});
