import { describe, expect, it } from 'vitest';
import { range, tableSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const upsert = (data, key?) => ({ data, key });
const remove = (key) => ({ op: 'delete', key });
const CHECKED = 'id int primary key, v int constraint positive check (v >= 0)';

describe('a delete', () => {
  it('still follows its receipt after the table is reached through another connection', async () => {
    const sync = await tableSync(system);
    await sync.emit([upsert({ id: 1 }, '2'), upsert({ id: 2 }, '1')]);
    await sync.drained();
    await system.client.apply([
      { kind: 'connection', name: 'other', type: 'postgres', url: system.env.database_url },
    ]);
    await sync.change({
      sink: { port: 'postgres.table', config: { ...sync.document.sink.config, connection: 'other' } },
    });
    await sync.emit([remove('2')]);
    await sync.drained();
    expect(await sync.rows('id')).toEqual([{ id: 2 }]);
  });

  it.each([
    ['payload.id', []],
    ['payload.id + 1000', [{ id: 7 }]],
  ])('that comes first, under the map %s, leaves %j', async (id, left) => {
    const sync = await tableSync(system, { transform: { map: { id } } });
    await system.sql(`insert into ${sync.name} values (7)`);
    await sync.emit([remove(7)]);
    await sync.drained();
    expect(await sync.rows('id')).toEqual(left);
  });

  it.each([
    ['uuid', '"A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"', '"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"', 0],
    ['int', '1.0', '1', 0],
    ['int', '2', '2.0', 0],
    ['numeric(10, 0)', '1', '1.4', 1],
  ])('on a %s key, after an upsert of %s, of %s leaves %i rows', async (type, id, key, count) => {
    const sync = await tableSync(system, { columns: `id ${type} primary key` });
    await sync.emit(`{"data":{"id":${id}}}\n{"op":"delete","key":${key}}`);
    await sync.drained();
    expect(await sync.rows()).toHaveLength(count);
  });

  it('does not cascade to a row that an earlier change of its page moved away', async () => {
    const sync = await tableSync(system, { columns: 'id int primary key, parent int' });
    await system.sql(`alter table ${sync.name} add foreign key (parent) references ${sync.name} on delete cascade;
      insert into ${sync.name} values (1, null), (2, null), (3, 1), (4, 3)`);
    await sync.emit([upsert({ id: 3, parent: 2 }), remove(1)]);
    await sync.drained();
    expect(await sync.rows('id')).toEqual([{ id: 2 }, { id: 3 }, { id: 4 }]);
  });

  it('keeps its place once a foreign key has come to refer to the table', async () => {
    const sync = await tableSync(system, { columns: 'id int primary key, parent int' });
    await sync.emit([
      upsert({ id: 1 }),
      upsert({ id: 2 }),
      upsert({ id: 3, parent: 1 }),
      upsert({ id: 4, parent: 3 }),
    ]);
    await sync.drained();
    await system.sql(
      `alter table ${sync.name} add foreign key (parent) references ${sync.name} on delete cascade`,
    );
    await sync.emit([upsert({ id: 3, parent: 2 }), remove(1)]);
    await sync.drained();
    expect(await sync.rows('id')).toEqual([{ id: 2 }, { id: 3 }, { id: 4 }]);
  });

  it('keeps its place among many upserts', async () => {
    const sync = await tableSync(system);
    await sync.emit(range(300).flatMap((id) => [upsert({ id }), remove(id - 1)]));
    await sync.drained();
    expect(await sync.rows('id')).toEqual([{ id: 299 }]);
  });

  it('without the privilege is warned of, and then dead alone', async () => {
    const sync = await tableSync(system);
    await system.sql(`revoke delete on ${sync.name} from current_user`);
    expect((await sync.change({})).warnings).toMatchObject([{ code: 'permission_denied' }]);
    await sync.emit([upsert({ id: 1 }), remove(1), upsert({ id: 2 })]);
    expect(await sync.drained(1)).toMatchObject({ delivered: 2 });
  });
});

describe('replay', () => {
  it('does not put old over new when the fix changes the mapped key', async () => {
    const sync = await tableSync(system, { transform: { map: { id: 'payload.id', v: 'payload.v' } } });
    await sync.emit([upsert({ id: '#1', v: 1 }), upsert({ id: '#2', v: 1 })]);
    await sync.drained(2);
    await sync.change({ transform: { map: { id: 'int(payload.id.replace("#", ""))', v: 'payload.v' } } });
    await sync.emit([upsert({ id: '#1', v: 2 })]);
    await sync.drained(2);
    await sync.command('replay');
    expect(await sync.drained()).toMatchObject({ receipts: 0 });
    expect(await sync.rows()).toEqual([
      { id: 1, v: 2 },
      { id: 2, v: 1 },
    ]);
  });

  it.each([true, false])(
    'does not bring back a record that was deleted before it ever arrived (apart: %s)',
    async (apart) => {
      const sync = await tableSync(system, { columns: CHECKED });
      // Without a foreign key to the table, an upsert that a delete follows in its page would never be tried.
      await system.sql(`alter table ${sync.name} add parent int references ${sync.name}`);
      await sync.emit([upsert({ id: 1, v: 1 }, 'a')]);
      await sync.drained();
      const bad = upsert({ id: 2, v: -1 }, 'b');
      if (apart) await sync.emit([bad]).then(() => sync.drained(1));
      await sync.emit(apart ? [remove('b')] : [bad, remove('b')]);
      await sync.drained(1);
      await system.sql(`alter table ${sync.name} drop constraint positive`);
      await sync.command('replay');
      await sync.drained();
      expect(await sync.rows('id')).toEqual([{ id: 1 }]);
    },
  );
});

describe('a row fails alone', () => {
  it.each([
    ['v tsquery', { v: 'a & & b' }, ''],
    ['v int generated always as identity', { v: 5 }, ''],
    ['v int', { v: 1 }, 'assert new.v is null'],
    ['v int', { v: 1 }, `if new.v = 1 then raise sqlstate '55000'; end if`],
  ])('with %s and %j %s', async (column, bad, trigger) => {
    const sync = await tableSync(system, { columns: `id int primary key, ${column}` });
    if (trigger) {
      await system.sql(`create function ${sync.name}_f() returns trigger language plpgsql as $$ begin ${trigger}; return new; end $$;
        create trigger t before insert on ${sync.name} for each row execute function ${sync.name}_f()`);
    }
    await sync.emit([upsert({ id: 1 }), upsert({ id: 2, ...bad }), upsert({ id: 3 })]);
    await sync.drained(1);
    expect(await sync.rows('id')).toEqual([{ id: 1 }, { id: 3 }]);
  });

  it('and none of it is applied with a later change of other columns', async () => {
    const sync = await tableSync(system, { columns: `${CHECKED}, note text` });
    await sync.emit([upsert({ id: 1, v: -1, note: 'refused' }), upsert({ id: 1, v: 3 })]);
    await sync.drained(1);
    expect(await sync.rows()).toEqual([{ id: 1, v: 3, note: null }]);
  });
});

it('refuses just the bad rows of full pages, in which records change more than once', async () => {
  const sync = await tableSync(system, { enabled: false, columns: `${CHECKED}, note varchar(5) not null` });
  const faults = { 0: { v: -1 }, 1: { note: null } };
  const changes = range(4000).map((n) => ({ id: n % 333, v: n, note: 'ok', ...faults[n % 47] }));
  // No query foresees this one, so its page is applied row by row.
  changes[2500].note = 'too long';
  await sync.emit(changes.map((change) => upsert(change)));
  await sync.command('resume');
  const good = changes.filter(({ v, note }) => v >= 0 && note === 'ok');
  await sync.until({ lag: 0, delivered: good.length });
  expect(await sync.rows()).toEqual(range(333).map((id) => good.findLast((row) => row.id === id)));
});

it('stores text as it is, whichever way its page is sent', async () => {
  const sync = await tableSync(system, { columns: 'id int primary key, note text' });
  const plain = ['', 'NULL', 'null', null, ' a ', '{"a",b}', 'a\\"b', "it's", '\\', '\\N', 'é😀'];
  const pages = [plain, [...plain, 'a\nb\t'], [...plain, '\u0001']];
  for (const [page, notes] of pages.entries()) {
    await sync.emit(notes.map((note, n) => upsert({ id: 100 * page + n, note })));
    await sync.drained();
  }
  expect((await sync.rows()).map(({ note }) => note)).toEqual(pages.flat());
});

it('follows a column that changes its type between two pages', async () => {
  const sync = await tableSync(system);
  await sync.emit([upsert({ id: 1, v: 1 })]);
  await sync.drained();
  await system.sql(`alter table ${sync.name} alter v type text`);
  await sync.emit([upsert({ id: 2, v: 'two' })]);
  await sync.drained();
  expect((await sync.rows()).map(({ v }) => v)).toEqual(['1', 'two']);
});

it("checks a partial update against the row's values, not the defaults", async () => {
  const sync = await tableSync(system, {
    columns: 'id int primary key, low int default 0, high int default 0, check (low <= high)',
  });
  await system.sql(`insert into ${sync.name} values (1, 0, 10)`);
  await sync.emit([upsert({ id: 1, low: 5 })]);
  await sync.drained();
  expect(await sync.rows()).toEqual([{ id: 1, low: 5, high: 10 }]);
});

it('updates rows in a backfill of a partitioned table, where plain inserts are tried first', async () => {
  const sync = await tableSync(system, { enabled: false });
  await system.sql(`drop table ${sync.name}; create table ${sync.name} (id int primary key, v int) partition by range (id);
    create table ${sync.name}_all partition of ${sync.name} default`);
  await sync.emit(range(20_000).map((v) => upsert({ id: v % 10_000, v })));
  await sync.command('resume');
  await sync.drained();
  expect(await sync.rows()).toEqual(range(10_000).map((id) => ({ id, v: id + 10_000 })));
});

it('refuses a date that could be two, in a value and in the key of a delete', async () => {
  await system.sql('create domain moment as timestamptz');
  const sync = await tableSync(system, {
    columns: 'id date primary key, at moment, days date[], span daterange, note text',
  });
  const id = '2024-01-02';
  const ambiguous = [
    { id: '01/02/2024' },
    { id: '1.2.2024' },
    { id: '12-12-24' },
    { id, at: '01-02-2024 10:00' },
    { id, days: ['2024-01-01', '01/02/2024'] },
    { id, span: '[01/02/2024,)' },
  ];
  await sync.emit([
    upsert({ id, at: '2024-01-02 03:04:05.06+07', note: '01/02/2024' }),
    upsert({ id: '1/31/2024', at: '2 Jan 2024 10:11' }),
    ...ambiguous.map((data) => upsert(data)),
    remove('01.02.2024'),
  ]);
  await sync.drained(ambiguous.length + 1, 10_000);
  expect(await sync.rows('id::text, note')).toEqual([
    { id, note: '01/02/2024' },
    { id: '2024-01-31', note: null },
  ]);
  expect(JSON.stringify(await sync.ledger())).toContain('could be more than one date');
});

it('names a misspelt key column in a preview', async () => {
  const { document } = await tableSync(system);
  const sink = { ...document.sink, config: { ...document.sink.config, key: ['idd'] } };
  const { results } = await system.client.preview({
    document: { ...document, sink },
    samples: [{ idd: 1, v: 1 }],
  });
  expect(results).toMatchObject([
    { error: { code: 'column_missing', message: expect.stringContaining('"idd"') } },
  ]);
});
