import { randomUUID } from 'node:crypto';
import { nkeys } from '@nats-io/transport-node';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { checkConnection, typeOf } from '#connections/types';
import { publishSink } from '#ports/nats/publish-sink';
import { streamSource } from '#ports/nats/stream-source';
import { Puller } from '#testing/pulling';
import { shown } from '../support/folders.js';
import { startNats } from '../support/nats-server.js';
import { range, tableSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const login = { user: 'app', password: 'a-long-password' };
const keyPair = nkeys.createUser();
let server;

beforeAll(async () => {
  const users = `{ user: app, password: "${login.password}" }, { nkey: ${keyPair.getPublicKey()} },
    { user: narrow, password: narrow-password, permissions { publish: ["open.>"] } }`;
  server = await startNats(`authorization { users: [${users}] }`, { user: 'app', pass: login.password });
});
afterAll(() => server.stop());

function connect(credentials = login) {
  const document = { name: 'c', type: 'nats', url: server.url, ...credentials };
  const client = typeOf(document).open(document, { scrub: String });
  onTestFinished(() => client.close());
  return { connection: () => client };
}

async function newStream(settings = {}) {
  const name = system.name('S');
  const create = () => server.streams.add({ name, subjects: [`${name}.>`], ...settings });
  await create();
  const send = async (...ids) => {
    for (const id of ids) await server.publish(`${name}.${id}`, JSON.stringify({ id }));
  };
  const source = (config = {}) =>
    new Puller(streamSource, { config: { connection: 'c', stream: name, ...config }, context: connect() });
  return { name, create, send, source };
}

const ids = ({ items }) => shown(items).map(({ id }) => id);

describe('nats.stream', () => {
  it('feeds a table, blocks when its stream is recreated, and recovers by resync', async () => {
    const stream = await newStream();
    const { name } = stream;
    const table = await tableSync(system, { columns: 'id int primary key' });
    await system.client.apply([{ kind: 'connection', name, type: 'nats', url: server.url, ...login }]);
    await table.change({ source: { port: 'nats.stream', config: { connection: name, stream: name } } });
    await stream.send(1);
    await server.publish(`${name}.bad`, '{"id":');
    await stream.send(2);
    await table.until({ delivered: 2, ledger: { dead: 1 } });
    expect((await table.ledger())[0].error.message).toContain('message 2: not valid JSON');

    await server.streams.delete(name);
    await stream.create();
    await stream.send(3, 4, 5, 6);
    await table.until({ phase: 'blocked', last_error: { code: 'source_gap' } });
    await table.command('resync');
    await expect.poll(async () => (await table.rows()).map(({ id }) => id)).toEqual(range(6, 1));
    expect((await system.http('GET', `/connections/${name}`)).text + system.output).not.toContain(
      login.password,
    );
  });

  it.each([
    ['a purge', {}, (name) => server.streams.purge(name)],
    ['a limit', { max_msgs: 2 }, () => {}],
    ['a limit beside one for each subject', { max_msgs: 2, max_msgs_per_subject: 1 }, () => {}],
  ])('reports unread messages that %s removed', async (_, settings, remove) => {
    const { name, send, source } = await newStream(settings);
    await send(1);
    const { cursor } = await source().drain(null);
    await send(2, 3, 4);
    await remove(name);
    await expect(source().drain(cursor)).rejects.toMatchObject({ phase: 'blocked', code: 'source_gap' });
    await send(5);
    expect(ids(await source().drain(null)).at(-1)).toBe(5);
  });

  it('reads on past single deletes, replaced messages and expired ones of other subjects', async () => {
    const { name, send, source } = await newStream({ max_msgs_per_subject: 1 });
    await send(1);
    const { cursor } = await source().drain(null);
    await send(2, 1, 2, 3, 4);
    await server.streams.deleteMessage(name, 5);
    expect(ids(await source().drain(cursor))).toEqual([1, 2, 4]);

    const short = await newStream({ max_msgs: 3 });
    const filtered = short.source({ subject: `${short.name}.9` });
    let at = null;
    for (const id of [9, 1, 2, 3, 4, 5]) {
      await short.send(id);
      at = (await filtered.drain(at)).cursor;
    }
    await short.send(9);
    expect(ids(await filtered.drain(at))).toEqual([9]);
  });

  it('starts now, or at an instant', async () => {
    const { name, send, source } = await newStream();
    await send(1, 2, 3);
    const times = (await server.messages(name)).map(({ time }) => time.getTime());
    const since = (instant) => streamSource.start({}, {}, instant);
    expect(ids(await source().drain(await since(times[2])))).toEqual(
      [1, 2, 3].filter((_, n) => times[n] >= times[2]),
    );
    const { cursor, items } = await source().drain(await since(times[2] + 1));
    await send(4);
    expect([items, ids(await source().drain(cursor))]).toEqual([[], [4]]);
  });

  it('takes nothing from a work queue', async () => {
    const { name, send, source } = await newStream({ retention: 'workqueue' });
    await send(1);
    await expect(source().drain(null)).rejects.toMatchObject({ code: 'stream_unsuitable' });
    expect((await server.streams.info(name)).state).toMatchObject({ messages: 1, consumer_count: 0 });
  });
});

describe('nats.publish', () => {
  const itemsOf = (...values) =>
    values.map((id) => ({ key: id, deliveryKey: randomUUID(), body: JSON.stringify({ id }), source: null }));
  const publish = async (items, config, context = connect()) => {
    const call = { stop: new AbortController().signal, timeLeftMs: () => 20_000, fence: async () => {} };
    const outcomes = await publishSink.open({ connection: 'c', ...config }, context).write(items, call);
    return outcomes.map(({ status, error }) => error?.code ?? status);
  };

  it('keeps a value within its token, and stores a repeated delivery once', async () => {
    const { name } = await newStream();
    const items = itemsOf('a.b', '*', '>', 'x y\r\n', '');
    const config = { subject: `${name}.\${{ record.id }}` };
    await publish(items, config);
    expect(await publish(items, config)).toEqual([...range(4).fill('delivered'), 'invalid_subject']);
    expect((await server.messages(name)).map(({ subject }) => subject.slice(name.length))).toEqual([
      '.a%2Eb',
      '.%2A',
      '.%3E',
      '.x%20y%0D%0A',
    ]);
  });

  it('delivers to plain subscribers, and holds a record while nothing listens', async () => {
    const [config, items] = [{ subject: 'plain' }, itemsOf('a', 'a')];
    expect(await publish(items, config)).toEqual(['no_listener', 'waiting']);
    const subscription = server.nats.subscribe('plain', { max: 2 });
    await server.nats.flush();
    expect(await publish(items, config)).toEqual(['delivered', 'delivered']);
    const received = [];
    for await (const { headers } of subscription) received.push(headers.get('Nats-Msg-Id'));
    expect(received).toEqual(items.map(({ deliveryKey }) => deliveryKey));
  });

  it('delivers on a server without JetStream, and to a stream that the user may not ask about', async () => {
    const bare = await startNats('', {}, false);
    onTestFinished(() => bare.stop());
    bare.nats.subscribe('plain');
    await bare.nats.flush();
    expect(await publish(itemsOf('a'), { subject: 'plain' }, connect({ url: bare.url }))).toEqual([
      'delivered',
    ]);
    const { name } = await newStream({ subjects: ['open.x'] });
    const narrow = connect({ user: 'narrow', password: 'narrow-password' });
    expect(await publish(itemsOf('a'), { subject: 'open.x' }, narrow)).toEqual(['delivered']);
    expect(await server.messages(name)).toHaveLength(1);
  });

  it('confirms nothing that a full stream or a permission refused', async () => {
    const { name } = await newStream({ max_msgs: 1, discard: 'new' });
    expect(await publish(itemsOf('a', 'b'), { subject: `${name}.x` })).toEqual([
      'delivered',
      'stream_refused',
    ]);
    const narrow = connect({ user: 'narrow', password: 'narrow-password' });
    expect(await publish(itemsOf('a', 'b'), { subject: 'closed', confirm: 'server' }, narrow)).toEqual([
      'permission_denied',
      'permission_denied',
    ]);
  });
});

describe('a nats connection', () => {
  const check = (credentials) => publishSink.check({ connection: 'c' }, connect(credentials));

  it('logs in with a key, and says when a login fails', async () => {
    expect(await check({ nkey: Buffer.from(keyPair.getSeed()).toString() })).toEqual([]);
    expect(await check({ ...login, password: 'wrong' })).toMatchObject([{ code: 'login_failed' }]);
  });

  it('takes the text of a creds file', () => {
    const block = (name, text) => `-----BEGIN ${name}-----\n${text}\n------END ${name}------`;
    const creds = `${block('NATS USER JWT', 'a.b.c')}\n\n${block('USER NKEY SEED', Buffer.from(keyPair.getSeed()).toString())}`;
    expect(checkConnection({ kind: 'connection', name: 'c', type: 'nats', url: server.url, creds })).toEqual(
      [],
    );
  });

  it('masks every secret, and refuses credentials that cannot work', () => {
    const document = (fields) => ({
      kind: 'connection',
      name: 'c',
      type: 'nats',
      url: 'nats://a:4222',
      ...fields,
    });
    for (const fields of [
      { url: 'nats://sesame@a,tls://u:sesame@b' },
      { token: 'sesame' },
      { creds: 'sesame' },
    ]) {
      const { masked, secrets } = typeOf(document()).mask(document(fields));
      expect([JSON.stringify(masked).includes('sesame'), secrets.includes('sesame')]).toEqual([false, true]);
    }
    for (const fields of [
      { creds: '/home/app.creds' },
      { nkey: 'UABC' },
      { user: 'u' },
      { token: 't', ...login },
      { token: '***' },
    ]) {
      expect(checkConnection(document(fields))).toHaveLength(1);
    }
  });
});

it('the thread sink passes on keys and deletes, and an event that the schema refuses is dead alone', async () => {
  const table = await tableSync(system, { thread: { events: { row: { schema: { required: ['v'] } } } } });
  const name = system.name('relay');
  await system.client.apply([
    { kind: 'thread', name },
    {
      kind: 'sync',
      name,
      source: { port: 'thread', config: { thread: name } },
      sink: { port: 'thread', config: { thread: table.name } },
    },
  ]);
  const row = (id, v?) => ({ key: id, data: { id, v } });
  await system.client.append(name, [row(1, 1), row(2), row(3, 3), row(1, 10), { key: 3, op: 'delete' }]);
  await system.drained(name, 1);
  await table.drained();
  expect(await table.rows()).toEqual([{ id: 1, v: 10 }]);
  expect((await system.ledger(name))[0]).toMatchObject({ item_key: '2', error: { code: 'invalid_event' } });
});
