import { describe, expect, it, onTestFinished } from 'vitest';
import { gate, json, startEndpoint } from '../support/endpoint.js';
import { usePlugins } from '../support/plugins/use-plugins.js';
import { range, tableSync, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';
import { inProject } from '../support/use-cli.js';

usePlugins(inProject('test/support/plugins/scripted.js'));
const system = useSystem();

/** A sync from a collection that the test changes at will. `listing` may replace what a listing of keys says. */
async function mirror(count, options = {}, columns = 'id int primary key, v int check (v >= 0)') {
  const name = system.name('mirror');
  const records = new Map(range(count).map((id) => [String(id), { id, v: 0 }]));
  const source = { records, listings: 0, listing: (keys) => keys, page: {} };
  const endpoint = await startEndpoint(async ({ path, body: { cursor } }) => {
    if (path === '/keys') {
      const keys = await source.listing([...records.keys()], ++source.listings);
      return keys ? [200, {}, JSON.stringify({ keys, cursor: null, done: true })] : 500;
    }
    const items = [...records].map(([key, payload]) => {
      const about = { id: null, op: 'upsert', type: null, occurredAt: new Date().toISOString() };
      return {
        ...about,
        key,
        payload,
        change: `${cursor}-${key}-${payload.v}`,
        fingerprint: JSON.stringify(payload),
      };
    });
    return [200, {}, JSON.stringify({ items, cursor: cursor + 1, more: false, ...source.page })];
  });
  await system.sql(`create table ${name} (${columns})`);
  const document = {
    kind: 'sync',
    name,
    source: { port: 'scripted', config: { url: endpoint.url } },
    reconcile: true,
    sink: { port: 'postgres.table', config: { connection: 'shop', table: name, key: ['id'] } },
    ...options,
  };
  await system.client.apply([
    { kind: 'connection', name: 'shop', type: 'postgres', url: system.env.database_url },
    document,
  ]);
  onTestFinished(() => system.http('DELETE', `/automations/${name}`));
  const drive = async (which) =>
    (await system.client.status(name)).drives.find((each) => each.name === which);
  const rests = (which) =>
    expect
      .poll(async () => Date.parse((await drive(which)).next_due_at) - Date.now())
      .toBeGreaterThan(20_000);
  const run = async (which, input = {}) => {
    await system.command(name, 'run_now', { drive: which, ...input });
    await rests(which);
    await rests('main');
  };
  await rests('main');
  if (document.reconcile) await rests('reconcile');
  source.listings = 0;
  const ids = async () => (await system.sql(`select id from ${name} order by id`)).map(({ id }) => id);
  return { name, document, source, records, drive, rests, run, ids, status: () => system.status(name) };
}

describe('a polled source', () => {
  it('delivers only what has changed, a return to an earlier value included, and everything after a resync', async () => {
    const { name, records, run, status } = await mirror(3, { reconcile: false });
    await run('main');
    expect(await status()).toMatchObject({ delivered: 3, receipts: 0 });
    for (const v of [1, 0, -1, -1]) {
      records.set('1', { id: 1, v });
      await run('main');
    }
    expect(await status()).toMatchObject({ delivered: 5, ledger: { dead: 1 } });
    await system.command(name, 'resync');
    await system.until(name, { delivered: 7 });
  });

  it('follows its cadence, and blocks when it is emptied with no reconcile to find out what went', async () => {
    const { name, document, records, source, ids } = await mirror(1, { reconcile: false });
    await system.client.apply([{ ...document, poll: { interval: '50ms' } }]);
    for (const id of [1, 2]) {
      records.set(String(id), { id, v: 0 });
      await expect.poll(ids).toEqual(range(id + 1));
    }
    source.page = { items: [], truncated: true };
    const { issues } = await system.until(name, {
      phase: 'blocked',
      last_error: { code: 'source_truncated' },
    });
    expect(issues[0].remedy).toContain(`pawl resume ${name}`);
  });
});

describe('a reconcile pass', () => {
  it('deletes what two listings both lack, and delivers a record again when it returns', async () => {
    const { records, source, run, ids, status } = await mirror(6);
    records.delete('0');
    source.listing = (keys, count) => keys.filter((key) => key !== String(count));
    await run('reconcile');
    expect([await ids(), source.listings, (await status()).receipts]).toEqual([[1, 2, 3, 4, 5], 2, 5]);
    records.set('0', { id: 0, v: 0 });
    await run('main');
    expect(await ids()).toEqual(range(6));
  });

  it('deletes nothing while a listing fails', async () => {
    const { name, records, source, drive, rests, ids } = await mirror(4);
    records.delete('0');
    source.listing = (keys, count) => (count === 1 ? keys : null);
    await system.command(name, 'run_now', { drive: 'reconcile' });
    await expect
      .poll(() => drive('reconcile'))
      .toMatchObject({ phase: 'degraded', last_error: { code: 'source_down' } });
    expect(await ids()).toEqual(range(4));
    source.listing = (keys) => keys;
    await rests('reconcile');
    await expect.poll(ids).toEqual([1, 2, 3]);
  });

  it('never deletes a record that was delivered, or failed, during the pass', async () => {
    const { name, records, source, run, rests, ids } = await mirror(8);
    const held = gate();
    source.listing = async (keys, count) => {
      if (count === 2) await held.opened;
      return keys.filter((key) => Number(key) > 2);
    };
    await system.command(name, 'run_now', { drive: 'reconcile' });
    await expect.poll(() => source.listings).toBe(2);
    records.set('1', { id: 1, v: 1 }).set('2', { id: 2, v: -1 }).delete('0');
    await run('main');
    held.open();
    await rests('reconcile');
    await expect.poll(ids).toEqual(range(7, 1));
  });

  it('blocks before a mass delete, and a confirmation covers one pass', async () => {
    const { name, records, drive, run, ids } = await mirror(10);
    const blocks = async (command) => {
      await system.command(name, command, { drive: 'reconcile' });
      await expect
        .poll(() => drive('reconcile'))
        .toMatchObject({ phase: 'blocked', last_error: { code: 'mass_delete' } });
    };
    for (const id of range(6)) records.delete(String(id));
    await blocks('run_now');
    await blocks('resume');
    expect(await ids()).toEqual(range(10));
    expect((await system.client.health()).issues[0].remedy).toContain('--drive reconcile --confirm');
    await run('reconcile', { confirm: true });
    await expect.poll(ids).toEqual([6, 7, 8, 9]);
    records.clear();
    await blocks('run_now');
    expect(await ids()).toHaveLength(4);
  });

  it('keeps a row that a vanished record shared with one that lives on', async () => {
    const { records, run, ids, status } = await mirror(4, { transform: { map: { id: 'payload.id + 100' } } });
    records.set('again', records.get('0')).delete('0');
    await run('main');
    await run('reconcile');
    expect([await ids(), (await status()).receipts]).toEqual([range(4, 100), 4]);
    records.delete('again');
    await run('reconcile');
    expect(await ids()).toEqual(range(3, 101));
  });

  it('can mark records as gone, once, with on_delete: map', async () => {
    const transform = { on_delete: 'map', map: { id: 'int(item.key)', gone: 'item.op == "delete"' } };
    const { name, records, run, status } = await mirror(3, { transform }, 'id int primary key, gone boolean');
    records.delete('2');
    await run('reconcile');
    await run('reconcile');
    expect(await system.sql(`select id from ${name} where gone`)).toEqual([{ id: 2 }]);
    expect(await status()).toMatchObject({ delivered: 4, receipts: 2 });
  });

  it('deletes a record that stops passing the filter', async () => {
    const { records, run, ids } = await mirror(3, { transform: { filter: 'payload.v == 0' } });
    records.set('1', { id: 1, v: 5 });
    await run('main');
    expect(await ids()).toEqual([0, 2]);
  });

  it('is refused without a source that lists keys and a sink that deletes', async () => {
    const { change } = await webhookSync(system, await startEndpoint());
    const { extras } = await change({ reconcile: true }).catch((error) => error);
    expect(extras.errors.map(({ message }) => message)).toEqual([
      expect.stringContaining('lists its keys'),
      expect.stringContaining('a sink that deletes'),
    ]);
  });
});

describe('on_delete and on_filtered', () => {
  const upsert = (id, v) => ({ key: id, data: { id, v } });

  it('skips deletes, and still replays what failed before one', async () => {
    const sync = await tableSync(system, {
      transform: { on_delete: 'skip', map: { id: 'payload.id', v: 'payload.w' } },
    });
    await sync.emit([upsert(1, 1), { op: 'delete', key: 1 }]);
    await sync.drained(1);
    await sync.change({ transform: { on_delete: 'skip' } });
    await sync.command('replay');
    await expect.poll(() => sync.rows()).toEqual([{ id: 1, v: 1 }]);
  });

  it('deletes on filter only what it has delivered, in one page or across pages', async () => {
    const sync = await tableSync(system, { transform: { filter: 'payload.v > 0', on_filtered: 'delete' } });
    await system.sql(`insert into ${sync.name} values (9, 9)`);
    await sync.emit([upsert(1, 1), upsert(1, 0), { data: { id: 2, v: 1 } }, upsert(3, 1), upsert(9, 0)]);
    await sync.drained();
    await sync.emit([{ data: { id: 2, v: 0 } }, upsert(9, 0)]);
    await sync.drained();
    expect([await sync.rows('id'), (await sync.status()).receipts]).toEqual([[{ id: 3 }, { id: 9 }], 1]);
  });
});

it('reconciles a row that was delivered by a round that never committed', async () => {
  await system.sql(
    `create table a (id int primary key); create table b (like a including all); insert into a values (1), (2), (3)`,
  );
  const config = (table) => ({ connection: 'c', table, key: 'id' });
  await system.client.apply([
    { kind: 'connection', name: 'c', type: 'postgres', url: system.env.database_url },
    {
      kind: 'sync',
      name: 's',
      reconcile: true,
      poll: { interval: '100ms' },
      source: { port: 'postgres.table', config: config('a') },
      sink: { port: 'postgres.table', config: config('b') },
    },
  ]);
  const ids = async () => (await system.sql('select id from b order by 1')).map(({ id }) => id);
  await expect.poll(ids).toEqual([1, 2, 3]);
  const holder = await system.session();
  await holder.query('begin; lock table b in share mode');
  await system.sql('insert into a values (4)');
  await expect.poll(() => system.sql('select from pg_locks where not granted')).toHaveLength(1);
  await system.workers[0].kill();
  await holder.query('commit').finally(() => holder.release());
  await expect.poll(ids).toEqual([1, 2, 3, 4]);
  await system.sql('delete from a where id in (1, 4); insert into a values (5)');
  await system.revive();
  await expect.poll(ids).toContain(5);
  await system.command('s', 'run_now', { drive: 'reconcile' });
  await expect.poll(ids).not.toContain(1);
  expect(await ids()).toEqual([2, 3, 5]);
});

it('keeps no receipt for a record that was refused, and so never deletes a row that it did not write', async () => {
  const { name, records, run, ids, status } = await mirror(3);
  await system.sql(`insert into ${name} values (9, 9)`);
  records.set('9', { id: 9, v: -1 }).set('0', { id: 0, v: -1 });
  await run('main');
  expect(await status()).toMatchObject({ receipts: 3, ledger: { dead: 2 } });
  records.delete('9');
  await run('reconcile');
  expect(await ids()).toEqual([0, 1, 2, 9]);
});

it('finds a record that returns to an API with a value older than since', async () => {
  const all = range(3, 1).map((id) => ({ id, v: id * 10 }));
  let listed = all;
  const api = await startEndpoint(({ query }) =>
    json(listed.filter(({ v }) => v >= Number(query.from ?? 0))),
  );
  await system.client.apply([{ kind: 'connection', name: 'api', type: 'http', url: api.url }]);
  const since = { param: 'from', value: 'payload.v' };
  const config = { connection: 'api', path: '/', items: 'body', key: 'payload.id', since };
  const { run, ids } = await mirror(0, { source: { port: 'http.pages', config } });
  listed = all.slice(1);
  await run('reconcile');
  await expect.poll(ids).toEqual([2, 3]);
  listed = all;
  await run('reconcile');
  await run('main');
  expect(await ids()).toEqual([1, 2, 3]);
  await run('reconcile');
  await run('main');
  expect(api.requests.at(-1).query).toEqual({ from: '30' });
});
