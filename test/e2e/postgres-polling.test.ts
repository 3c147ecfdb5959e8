import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { postgresSpawnOptions } from '#local/postgres-user';
import { tableSource } from '#ports/postgres/table-source';
import { usePostgres } from '../support/postgres.js';
import { range } from '../support/syncs.js';

const db = usePostgres();
const texts = (numbers) => numbers.map(String);

async function filled(count, config = {}) {
  const table = await db.table('id int primary key, v text, at timestamptz');
  await db.sql(`create index on ${table} (at);
    insert into ${table} select n, 'a', '2024-01-01' from generate_series(1, ${count}) n`);
  return { table, drive: db.drive(tableSource, { table, ...config }) };
}

describe.each([{}, { cursor: 'at' }])('with %j', (config) => {
  it('misses no tied, null, earlier, late or savepoint row, and repeats none', async () => {
    const { table, drive } = await filled(10, config);
    expect(await drive.keys({ limit: 3 })).toEqual(texts(range(10, 1)));
    expect(drive.fingerprints.size).toBe(0);

    const commit = await db.begin(`insert into ${table} values (11, 'late', '2024-01-02');
      savepoint a; insert into ${table} values (12, 'nested', '2024-01-02'); release a`);
    await db.sql(`insert into ${table} values (13, 'tied', '2024-01-01'), (14, 'null', null), (15, 'new', '2024-06-01');
      update ${table} set at = '2000-01-01' where id = 1`);
    expect(await drive.keys({ limit: 3 })).toEqual(['1', '13', '14', '15']);
    expect([await drive.keys(), await drive.keys()]).toEqual([[], []]);
    await commit();
    expect(await drive.keys()).toEqual(['11', '12']);
    expect(await drive.keys()).toEqual([]);
  });
});

it('a row that changes behind a poll comes with the next, and one ahead of it comes once', async () => {
  const { table, drive } = await filled(6);
  await drive.page({ limit: 3 });
  await db.sql(`update ${table} set v = 'b' where id in (1, 6)`);
  expect(await drive.keys()).toEqual(['4', '5', '6']);
  expect(await drive.keys()).toEqual(['1']);
});

it('a→b→a gives three changes, also while a transaction stays open', async () => {
  const { table, drive } = await filled(1);
  await db.begin('select pg_current_xact_id()');
  const items = await drive.poll();
  for (const value of ['b', 'a']) {
    await db.sql(`update ${table} set v = '${value}'`);
    items.push(...(await drive.poll()));
  }
  expect(new Set(items.map(({ change }) => change)).size).toBe(3);
});

it('between the scans of a large table, the cursor column finds the newest rows, and the next scan the rest', async () => {
  const { table, drive } = await filled(3, { cursor: 'at' });
  await drive.poll();
  drive.cursor.quickUntil = Date.now() + 600_000;
  await db.sql(
    `insert into ${table} values (4, 'new', '2024-01-01 00:00:00.000001'), (5, 'old', '2000-01-01')`,
  );
  expect([await drive.keys(), await drive.keys()]).toEqual([['4'], []]);
  drive.cursor.quickUntil = 0;
  expect([await drive.keys(), await drive.keys()]).toEqual([['5'], []]);
});

it('reads what changed without a write: an attached partition, a filled column, a replaced table', async () => {
  const old = await db.table('id int primary key');
  await db.sql(`insert into ${old} values (20)`);
  const table = await db.table('id int primary key', 'partition by range (id)');
  await db.sql(
    `create table ${table}_a partition of ${table} for values from (0) to (10); insert into ${table} values (1)`,
  );
  const drive = db.drive(tableSource, { table });
  const after = (statement) => db.sql(statement).then(() => drive.keys());
  expect(await drive.keys()).toEqual(['1']);
  expect(await after(`alter table ${table} attach partition ${old} for values from (10) to (30)`)).toEqual([
    '20',
  ]);
  expect(await after(`alter table ${table} add empty int`)).toEqual([]);
  expect(await after(`vacuum (full, freeze) ${table}`)).toEqual([]);
  const other = await db.table('id int primary key');
  await db.sql(`insert into ${other} values (7)`);
  expect(await after(`alter table ${table} add filled int default 1`)).toEqual(['1', '20']);
  expect(await after(`drop table ${table}; alter table ${other} rename to ${table}`)).toEqual(['7']);
});

it('reads the rows that a policy comes to show, or that an heir brings', async () => {
  const { table, drive } = await filled(3);
  const [shown, heir] = [await db.table('id int'), await db.table(`like ${table}`)];
  await db.sql(`insert into ${shown} values (1); insert into ${heir} values (4);
    alter table ${table} enable row level security, force row level security;
    create policy shown on ${table} using (id in (select id from ${shown}))`);
  const after = (statement) => db.sql(statement).then(() => drive.keys());
  expect(await drive.keys()).toEqual(['1']);
  expect(await after(`insert into ${shown} values (2)`)).toEqual(['2']);
  expect(await after(`alter table ${table} disable row level security`)).toContain('3');
  expect(await after(`alter table ${heir} inherit ${table}`)).toEqual(['4']);
});

it('starts again when the primary key changes in the middle of a poll', async () => {
  const { table, drive } = await filled(3);
  await drive.page({ limit: 1 });
  await db.sql(`alter table ${table} drop constraint ${table}_pkey, add primary key (v, id)`);
  expect(await drive.keys()).toEqual(['["a",1]', '["a",2]', '["a",3]']);
});

it('a view is compared by content, and its key is checked as it is read', async () => {
  const { table } = await filled(5);
  await db.sql(`create view ${table}_v as select nullif(id, 0) % 10 as id, v from ${table}`);
  const drive = db.drive(tableSource, { table: `${table}_v`, key: 'id' });
  expect(await drive.keys({ limit: 2 })).toHaveLength(5);
  await db.sql(`update ${table} set at = now(), v = case id when 2 then 'b' else v end`);
  expect([await drive.keys(), await drive.keys()]).toEqual([['2'], []]);
  await db.sql(`insert into ${table} values (12)`);
  await expect(drive.poll({ limit: 2 })).rejects.toMatchObject({ code: 'key_not_unique' });
  await db.sql(`update ${table} set id = 0 where id = 12`);
  await expect(drive.poll()).rejects.toMatchObject({ code: 'key_nullable' });
});

it('a row past the limit is a fault of its own, unless its column is left out', async () => {
  const { table, drive } = await filled(3);
  await db.sql(`update ${table} set v = repeat('x', 50 * 1024 * 1024) where id = 2`);
  expect((await drive.poll()).map(({ fault }) => fault?.code)).toEqual([
    undefined,
    'row_too_large',
    undefined,
  ]);
  const [, narrow] = await db.drive(tableSource, { table, columns: ['at'] }).poll();
  expect(narrow).toMatchObject({ fault: undefined, payload: { id: 2, at: '2024-01-01T00:00:00Z' } });
});

it('starts now or at an instant', async () => {
  const { table, drive } = await filled(2, { cursor: 'at' });
  await db.sql(`insert into ${table} values (3, 'a', '2025-01-01')`);
  const from = async (start) => {
    drive.cursor = await tableSource.start(drive.config, drive.context, start);
    return drive.keys();
  };
  expect(await from(Date.UTC(2024, 6))).toEqual(['3']);
  expect(await from('now')).toEqual([]);
  await db.sql(`update ${table} set v = 'b' where id = 1`);
  expect(await drive.keys()).toEqual(['1']);
  drive.config.cursor = 'id';
  await expect(from(0)).rejects.toMatchObject({ phase: 'blocked', code: 'start_unsupported' });
});

it('a check says how to fix what it finds', async () => {
  const table = await db.table('id int, mail text unique, n int not null');
  await db.sql(`create view ${table}_v as select 1 as id`);
  const found = async (config) =>
    (await db.drive(tableSource, { table, ...config }).check()).map(({ message }) => message).join('\n');
  expect(await found({})).toContain(`ALTER TABLE public.${table} ADD PRIMARY KEY`);
  expect(await found({ key: 'n' })).toContain(`CREATE UNIQUE INDEX ON public.${table} ("n")`);
  expect(await found({ key: 'mail' })).toContain('ALTER "mail" SET NOT NULL');
  expect(await found({ table: `${table}_v` })).toContain('in "key"');
  expect(await found({ table: `${table}x` })).toContain('did you mean');
  await db.sql(`alter table ${table} add primary key (id)`);
  expect(await found({ columns: ['mial'] })).toContain('did you mean "mail"');
  expect(await found({ cursor: 'n' })).toContain(`CREATE INDEX ON public.${table} ("n")`);
  expect(await found({})).toBe('');
  await db.sql(`revoke select on ${table} from scratch`);
  expect(await found({})).toContain('GRANT SELECT');
  await db.sql(`grant select (id) on ${table} to scratch; insert into ${table} values (1, 'a', 1)`);
  expect(await db.drive(tableSource, { table, columns: 'id' }).keys()).toEqual(['1']);
});

describe('when the server has been stopped', () => {
  const data = () => join(db.dir, 'postgres/data');
  async function whileStopped(work) {
    await db.stop();
    work();
    await db.start();
  }
  const burn = (count) =>
    db.sql(`do $$ begin for i in 1 .. ${count} loop perform pg_current_xact_id(); commit; end loop; end $$`);

  it('a restart repeats nothing, and a restored disk hides no row', async () => {
    const { table, drive } = await filled(3);
    await drive.poll();
    const backup = join(db.dir, 'backup');
    await whileStopped(() => execFileSync('cp', ['-a', data(), backup]));
    expect(await drive.keys()).toEqual([]);
    await burn(20);
    await db.sql(`update ${table} set v = 'lost' where id = 1`);
    expect(await drive.keys()).toEqual(['1']);

    await whileStopped(() => {
      rmSync(data(), { recursive: true });
      execFileSync('mv', [backup, data()]);
    });
    await db.sql(`insert into ${table} values (4, 'behind the cursor')`);
    await burn(100);
    const values = (await drive.poll()).map(({ payload }) => payload.v);
    expect(values).toEqual(['a', 'a', 'a', 'behind the cursor']);
    expect(await drive.keys()).toEqual([]);
  });

  it('transaction ids may wrap around', async () => {
    const { table, drive } = await filled(2);
    await db.admin('vacuum freeze');
    const next = 2 ** 32 - 50;
    await whileStopped(() => {
      const { bin, libraryPath } = db.programs.postgres;
      const options = postgresSpawnOptions(libraryPath);
      chmodSync(db.dir, 0o711);
      execFileSync(join(bin, 'pg_resetwal'), ['-x', `${next}`, '-u', `${next - 1000}`, data()], options);
      const [status, { uid, gid }] = [join(data(), 'pg_xact/0FFF'), statSync(data())];
      writeFileSync(status, Buffer.alloc(256 * 1024));
      chownSync(status, uid, gid);
    });
    expect([await drive.keys(), await drive.keys()]).toEqual([['1', '2'], []]);
    await db.sql(`insert into ${table} values (3, 'before')`);
    await burn(100);
    await db.sql(`insert into ${table} values (4, 'after')`);
    expect([await drive.keys(), await drive.keys()]).toEqual([['3', '4'], []]);
    expect(drive.cursor.since).toBeGreaterThan(2 ** 32);
  });
});
