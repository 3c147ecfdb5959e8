import { expect, it, onTestFinished } from 'vitest';
import { changesSource } from '#ports/postgres/changes-source';
import { parseLsn } from '#ports/postgres/domain/pgoutput';
import { usePostgres } from '../support/postgres.js';
import { range } from '../support/syncs.js';

const db = usePostgres();
/** Too random to be compressed, and so stored apart from its row. */
const LARGE = `(select string_agg(md5(n::text), '') from generate_series(1, 2000) n)`;
const GAP = { phase: 'blocked', code: 'source_gap' };
const brief = (items) =>
  items.map(({ op, key, payload }) => `${op} ${key}${payload.v ? ` ${payload.v}` : ''}`);

async function following(columns = 'id int primary key, v text', rest = '') {
  const table = await db.table(columns, rest);
  const drive = db.drive(changesSource, { table });
  await drive.poll();
  const after = (statement, options?) => db.sql(statement).then(() => drive.poll(options));
  return { table, drive, after };
}

function keptOpen(drive) {
  const source = drive.open();
  onTestFinished(() => source.close());
  return source;
}

const slotOf = async ({ slot }) =>
  (await db.sql('select * from pg_replication_slots where slot_name = $1', [slot]))[0];
const leftBehind = () =>
  db.sql('select slot_name from pg_replication_slots union all select pubname from pg_publication');

it('a copy that is written to meanwhile takes no record back, and repeats none', async () => {
  const table = await db.table('id int primary key, v text');
  await db.sql(`insert into ${table} select n, 'a' from generate_series(1, 6) n`);
  const drive = db.drive(changesSource, { table });
  await drive.page();
  expect(brief((await drive.page({ limit: 2 })).items)).toEqual(['upsert 1 a', 'upsert 2 a']);
  await db.sql(`update ${table} set v = 'b' where id in (1, 5)`);
  await db.sql(
    `update ${table} set v = 'c' where id = 5; update ${table} set id = 0 where id = 6; insert into ${table} values (9, 'a')`,
  );
  expect(brief(await drive.poll({ limit: 2 })).join()).toBe(
    'upsert 3 a,upsert 4 a,upsert 1 b,upsert 5 b,upsert 5 c,delete 6,upsert 0 a,upsert 9 a',
  );
});

it('a table that is rewritten during its copy loses no row', async () => {
  const table = await db.table('id int primary key, v int');
  await db.sql(`insert into ${table} select n from generate_series(1, 4) n`);
  const drive = db.drive(changesSource, { table });
  await drive.page();
  await drive.page({ limit: 2 });
  await db.sql(`alter table ${table} alter v type int using v + 0`);
  expect(await drive.keys()).toEqual(expect.arrayContaining(['3', '4']));
});

it('a copy starts again when the primary key changes', async () => {
  const table = await db.table('id int primary key, v text');
  await db.sql(`insert into ${table} values (1, 'b'), (2, 'a')`);
  const drive = db.drive(changesSource, { table });
  await drive.page();
  await drive.page({ limit: 1 });
  await db.sql(`alter table ${table} drop constraint ${table}_pkey, add primary key (v)`);
  expect(await drive.keys()).toEqual(['a', 'b']);
});

it('waits to start until an open transaction has ended, and has its row', async () => {
  const table = await db.table('id int primary key, v text');
  const commit = await db.begin(`insert into ${table} values (1, 'early')`);
  const drive = db.drive(changesSource, { table });
  const polled = drive.poll();
  await expect.poll(() => slotOf(drive)).toBeDefined();
  await commit();
  expect(brief(await polled)).toEqual(['upsert 1 early']);
});

it('resumes inside a transaction, and gives transactions in the order of their commits', async () => {
  const { table, drive } = await following();
  const commit = await db.begin(`insert into ${table} values (0)`);
  await db.sql(`insert into ${table} select generate_series(1, 10)`);
  await commit();
  expect(await drive.keys({ limit: 3 })).toEqual([...range(10, 1), 0].map(String));
});

it('a transaction that is larger than its buffer arrives whole', async () => {
  const { table, drive } = await following();
  await db.sql(`insert into ${table} select n, repeat('x', 1000) from generate_series(1, 30000) n`);
  const source = keptOpen(drive);
  const items = await drive.poll({}, source);
  expect(items.map(({ payload }) => payload.id)).toEqual(range(30_000, 1));
});

it('fills in unchanged large values and generated columns, also when the key changes', async () => {
  const { table, drive, after } = await following(`id int primary key, v text, body text,
    size int generated always as (length(body) + length(v)) stored`);
  await after(`insert into ${table} select n, 'a', ${LARGE} || n from generate_series(1, 3) n`);
  const sizes = (items) =>
    items.map(({ op, key, payload }) =>
      [op, key, payload.body?.length, payload.body?.at(-1), payload.size].join(),
    );
  expect(sizes(await after(`update ${table} set v = 'bb'`, { maxBytes: 70_000 }))).toEqual(
    [1, 2, 3].map((id) => `upsert,${id},64001,${id},64003`),
  );
  expect(
    sizes(await after(`update ${table} set v = 'c' where id = 1; update ${table} set id = 7 where id = 1`)),
  ).toEqual(['delete,1,,,', 'upsert,7,64001,1,64002']);
  expect(
    sizes(await after(`insert into ${table} values (8, 'a', 'b'); delete from ${table} where id = 8`)),
  ).toEqual(['upsert,8,1,b,2', 'delete,8,,,']);
  drive.config.columns = ['size'];
  expect((await after(`update ${table} set v = 'ddd' where id = 2`))[0].payload).toEqual({
    id: 2,
    size: 64004,
  });
});

it('follows columns as they are added, converted and dropped', async () => {
  const { table, after } = await following();
  const payloads = async (statement) => (await after(statement)).map(({ payload }) => payload);
  expect(
    await payloads(
      `insert into ${table} values (1, '05'); alter table ${table} add w int; insert into ${table} values (2, '6', 7)`,
    ),
  ).toEqual([
    { id: 1, v: '05', w: null },
    { id: 2, v: '6', w: 7 },
  ]);
  expect(await payloads(`alter table ${table} drop w, alter v type int using v::int`)).toEqual([
    { id: 1, v: 5 },
    { id: 2, v: 6 },
  ]);
});

it('follows partitions, and copies one that is attached', async () => {
  const { table, drive, after } = await following('id int primary key, v text', 'partition by range (id)');
  await after(`create table ${table}_a partition of ${table} for values from (0) to (10)`);
  await after(`insert into ${table} values (1, 'a')`);
  const other = await db.table('v text, id int primary key');
  await db.sql(`insert into ${other} values ('old', 11)`);
  expect(
    brief(await after(`alter table ${table} attach partition ${other} for values from (10) to (20)`)),
  ).toEqual(['upsert 11 old']);
  expect(brief(await after(`update ${table} set id = 12 where id = 1`))).toEqual(['delete 1', 'upsert 12 a']);
  await db.sql(`truncate ${other}`);
  expect(await drive.page()).toMatchObject({ truncated: true });
});

it('rows that move into a partition as it is attached are copied after their deletes', async () => {
  const { table, after } = await following('id int primary key, v text', 'partition by range (id)');
  await after(`create table ${table}_rest partition of ${table} default`);
  await after(`insert into ${table} values (1, 'a')`);
  const items = await after(`create table ${table}_a (like ${table});
    with moved as (delete from ${table} returning *) insert into ${table}_a select * from moved;
    alter table ${table} attach partition ${table}_a for values from (0) to (10)`);
  expect(brief(items)).toEqual(['delete 1', 'upsert 1 a']);
});

it('values that are converted within their type are copied, after the changes before that', async () => {
  const { table, after } = await following('id int primary key, v int');
  await after(`insert into ${table} values (1, 1), (2, 2)`);
  await db.sql(`update ${table} set v = 3 where id = 1`);
  expect(brief(await after(`alter table ${table} alter v type int using v * 100`))).toEqual([
    'upsert 1 3',
    'upsert 1 300',
    'upsert 2 200',
  ]);
  expect(await after(`vacuum full ${table}`)).toEqual([]);
  expect(await after(`alter table ${table} alter v set default 0`)).toEqual([]);
});

it('a TRUNCATE is a page of its own, between its neighbours', async () => {
  const { table, drive } = await following();
  await db.sql(`insert into ${table} values (1); truncate ${table}; insert into ${table} values (2)`);
  const pages = [await drive.page(), await drive.page(), await drive.page()];
  expect(pages.map(({ items, truncated }) => truncated ?? items[0].key)).toEqual(['1', true, '2']);
});

it('the slot follows commits, not reads, and other tables move an idle cursor only rarely', async () => {
  const { table, drive } = await following();
  const other = await db.table('v text');
  const source = keptOpen(drive);
  const confirmed = async () => parseLsn((await slotOf(drive)).confirmed_flush_lsn);
  await db.sql(`insert into ${table} values (1)`);
  const before = parseLsn(drive.cursor.lsn);
  const pull = {
    cursor: drive.cursor,
    limit: 9,
    maxBytes: 999,
    waitMs: 0,
    signal: AbortSignal.timeout(9000),
  };
  await source.pull({ ...pull, cursor: (await source.pull(pull)).cursor });
  expect(await confirmed()).toBeLessThanOrEqual(before);
  expect(await drive.poll({}, source)).toHaveLength(1);
  const { lsn } = drive.cursor;
  await expect.poll(confirmed).toBe(parseLsn(lsn));

  await db.sql(`insert into ${other} values ('little')`);
  await drive.poll({}, source);
  expect(drive.cursor.lsn).toBe(lsn);
  await db.sql(`select pg_logical_emit_message(true, 'much', repeat('x', 17 * 1024 * 1024))`);
  await drive.poll({}, source);
  await expect.poll(confirmed).toBeGreaterThan(parseLsn(lsn) + 16_000_000n);
});

it('takes the slot from a reader that still holds it, and so does retiring', async () => {
  const { table, drive, after } = await following();
  await drive.poll({}, keptOpen(drive));
  await expect.poll(() => slotOf(drive)).toMatchObject({ active: true });
  expect(brief(await after(`insert into ${table} values (1)`))).toEqual(['upsert 1']);
  await drive.poll({}, keptOpen(drive));
  await changesSource.retire(drive.config, drive.context);
  expect(await leftBehind()).toEqual([]);
});

const LOSSES = {
  'a dropped slot': ({ slot }) => `select pg_drop_replication_slot('${slot}')`,
  'a slot that was moved on': ({ slot }) =>
    `select pg_replication_slot_advance('${slot}', pg_current_wal_lsn())`,
  'a dropped publication': ({ slot }) => `drop publication ${slot}`,
  'a replaced table': ({ config: { table } }) =>
    `drop table ${table}; create table ${table} (id int primary key)`,
};

it.each(Object.keys(LOSSES))('%s is a gap', async (loss) => {
  const { table, drive, after } = await following();
  await db.sql(`insert into ${table} values (1)`);
  await expect.poll(() => slotOf(drive)).not.toMatchObject({ active: true });
  await expect(after(LOSSES[loss](drive))).rejects.toMatchObject(GAP);
});

it('a sample leaves nothing behind', async () => {
  const table = await db.table('id int primary key');
  await db.sql(`insert into ${table} values (1), (2)`);
  const drive = db.drive(changesSource, { table });
  drive.context.reader = null;
  expect([await drive.check(), await drive.keys({ limit: 1 })]).toEqual([[], ['1', '2']]);
  expect(await leftBehind()).toEqual([]);
});

it("never makes the table's own updates fail", async () => {
  const table = await db.table('id int not null unique, v text');
  const drive = db.drive(changesSource, { table });
  const update = () => db.sql(`update ${table} set v = 'b'`);
  await db.sql(`insert into ${table} values (1)`);
  expect((await drive.check())[0].message).toContain(`ALTER TABLE ${table} REPLICA IDENTITY FULL`);
  await expect(drive.poll()).rejects.toMatchObject({ code: 'replica_identity_missing' });
  await update();

  await db.sql(`alter table ${table} replica identity full`);
  await drive.poll();
  await update();
  expect(brief(await drive.poll())).toEqual(['upsert 1 b']);
  await db.sql(`alter table ${table} replica identity nothing`);
  await expect(drive.poll()).rejects.toMatchObject({ code: 'replica_identity_missing' });
  await update();
});

it('a check refuses what cannot be captured exactly', async () => {
  const codes = async (table) => (await db.drive(changesSource, { table }).check()).map(({ code }) => code);
  const table = await db.table('id int primary key, mail text not null unique');
  await db.sql(`create view ${table}_v as table ${table}; create unlogged table ${table}_u (id int primary key);
    alter table ${table} replica identity using index ${table}_mail_key`);
  await db.admin(
    `create table ${table}_other (id int primary key); grant select on ${table}_other to scratch`,
  );
  expect(await codes(table)).toEqual(['replica_identity_unfit']);
  expect(await codes(`${table}_v`)).toEqual(['table_unsupported']);
  expect(await codes(`${table}_u`)).toEqual(['table_unsupported']);
  expect(await codes(`${table}_other`)).toEqual(['permission_denied']);
  expect(await codes(await db.table('id int'))).toEqual(['key_missing']);
  expect(await codes(await db.table('id int primary key deferrable'))).toContain('table_unsupported');
});

it('does not hold up the shutdown of its server, and goes on after it', async () => {
  const { table, drive } = await following();
  const source = keptOpen(drive);
  await drive.poll({}, source);
  await db.sql(`insert into ${table} values (1)`);
  await db.stop();
  await db.start();
  // A server that had to be killed would have lost these.
  expect(await db.sql(`select n_tup_ins from pg_stat_user_tables where relname = '${table}'`)).toEqual([
    { n_tup_ins: '1' },
  ]);
  expect(await drive.keys()).toEqual(['1']);
});
