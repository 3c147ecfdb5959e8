import { readFile } from 'node:fs/promises';
import { expect, it, onTestFinished } from 'vitest';
import { useSystem } from '../support/system.js';
import { inProject, useCli } from '../support/use-cli.js';

const system = useSystem();
const cli = useCli(system);

const only = (name, other) =>
  `(select '${name}', t::text from ${name} t except all select '${name}', t::text from ${other} t)`;
const agrees = (mirror, table) =>
  expect.poll(() => system.sql(`${only(mirror, table)} union all ${only(table, mirror)}`)).toEqual([]);
const leftBehind = () =>
  system.sql('select slot_name from pg_replication_slots union all select pubname from pg_publication');

it('the example mirrors a table both ways, through writers, an open transaction and two kills', async () => {
  await system.sql(await readFile(inProject('examples/mirror-table/tables.sql'), 'utf8'));
  await cli.ok('apply -f examples/mirror-table');
  const [polled, captured] = ['stock_polled', 'stock_captured'];
  await Promise.all([polled, captured].map((mirror) => agrees(mirror, 'stock')));

  let isWriting = true;
  const write = async (warehouse) => {
    for (let n = 1; isWriting; n++) {
      const at = (sku) => `where (warehouse, sku) = ('${warehouse}', ${sku})`;
      await system.sql(`insert into stock (warehouse, sku, quantity, details) values ('${warehouse}', ${1000 + n}, 1, 'null');
        update stock set quantity = quantity + 1, state = 'reserved' ${at(1 + (n % 200))};
        update stock set sku = -sku ${at(201 + (n % 100))};
        delete from stock ${at(n % 3 === 0 ? 999 + n : 300 + (n % 200))};
        select pg_sleep(0.1)`);
    }
  };
  const writers = Promise.all(['Lyon', 'Oslo'].map(write));
  onTestFinished(() => void (isWriting = false));
  /** Waits until both mirrors have a row that is written now. */
  const marked = async (sku) => {
    await system.sql(`insert into stock (warehouse, sku, quantity) values ('Mark', ${sku}, 0)`);
    const has = (mirror) => `select from ${mirror} where (warehouse, sku) = ('Mark', ${sku})`;
    await expect.poll(() => system.sql(`${has(polled)} union all ${has(captured)}`)).toHaveLength(2);
  };

  const slow = await system.session();
  await slow.query(`begin; insert into stock (warehouse, sku, quantity) values ('Late', 1, 1)`);
  for (const sku of [1, 2, 3]) {
    await marked(sku);
    if (sku < 3) await system.workers[0].kill().then(() => system.revive());
  }
  await slow.query('commit').finally(() => slow.release());
  isWriting = false;
  await writers;
  await marked(4);
  await system.command('stock-polled', 'run_now', { drive: 'reconcile' });
  await Promise.all([polled, captured].map((mirror) => agrees(mirror, 'stock')));

  // Two more polls, while an unrelated transaction is open, write nothing but the rows that mark them.
  const versions = () =>
    system.sql(`select xmin::text from (select xmin, * from ${polled} union all select xmin, * from ${captured}) t
      where (warehouse, sku) not in (('Mark', 6), ('Mark', 7)) order by 1`);
  const idle = await system.session();
  await idle.query('begin; select pg_current_xact_id()');
  await marked(5);
  const before = await versions();
  await marked(6);
  await marked(7);
  await idle.query('commit').finally(() => idle.release());
  expect(await versions()).toEqual(before);

  for (const name of ['stock-polled', 'stock-captured']) {
    expect(await system.ledger(name)).toEqual([]);
    await system.http('DELETE', `/automations/${name}`);
  }
  await expect.poll(leftBehind).toEqual([]);
});

async function capture(options = {}) {
  const [name, mirror] = [system.name('source'), system.name('mirror')];
  await system.sql(`create table ${name} (id int primary key); create table ${mirror} (like ${name} including all);
    insert into ${name} select generate_series(1, 4)`);
  const source = { port: 'postgres.changes', config: { connection: name, table: name } };
  const sink = { port: 'postgres.table', config: { connection: name, table: mirror, key: 'id' } };
  await system.client.apply([
    { kind: 'connection', name, type: 'postgres', url: system.env.database_url },
    { kind: 'sync', name, source, sink, ...options },
  ]);
  onTestFinished(async () => {
    await system.http('DELETE', `/automations/${name}`);
    await expect.poll(leftBehind).toEqual([]);
  });
  await agrees(mirror, name);
  return { name, source, agrees: () => agrees(mirror, name) };
}

it('a lost slot blocks with source_gap, and a resync recovers', async () => {
  const { name, agrees } = await capture();
  await system.command(name, 'pause');
  await expect.poll(() => system.sql('select from pg_replication_slots where active')).toEqual([]);
  await system.sql('select pg_drop_replication_slot(slot_name) from pg_replication_slots');
  await system.sql(`insert into ${name} values (5)`);
  await system.command(name, 'resume');
  await system.until(name, { phase: 'blocked', last_error: { code: 'source_gap' } });
  await system.command(name, 'resync');
  await agrees();
  await system.sql(`delete from ${name} where id = 1`);
  await agrees();
  await expect.poll(leftBehind).toHaveLength(2);
});

it('a TRUNCATE blocks a sync that does not reconcile', async () => {
  const { name } = await capture();
  await system.sql(`truncate ${name}`);
  await system.until(name, { phase: 'blocked', last_error: { code: 'source_truncated' } });
});

it('a TRUNCATE is reconciled', async () => {
  const { name, agrees } = await capture({ reconcile: true });
  await system.sql(`truncate ${name}; insert into ${name} values (1), (2), (3), (9)`);
  await agrees();
});

it('append keeps each change of a record as a row', async () => {
  const { name, source } = await capture();
  const log = system.name('log');
  await system.sql(`create table ${log} (change text primary key, id int)`);
  await system.client.apply([
    {
      kind: 'sync',
      name: log,
      source,
      transform: { map: { change: 'item.id', id: 'payload.id' } },
      sink: {
        port: 'postgres.table',
        config: { connection: name, table: log, key: 'change', mode: 'append' },
      },
    },
  ]);
  onTestFinished(() => system.http('DELETE', `/automations/${log}`));
  const ids = async () => (await system.sql(`select id from ${log} order by id`)).map(({ id }) => id);
  await expect.poll(ids).toEqual([1, 2, 3, 4]);
  await system.sql(
    `delete from ${name} where id = 2; update ${name} set id = 1 where id = 1; update ${name} set id = 1 where id = 1`,
  );
  await expect.poll(ids).toEqual([1, 1, 1, 2, 3, 4]);
});
