import { Ajv } from 'ajv';
import { beforeAll, expect, it } from 'vitest';
import { approximate, ExactNumber } from '#expression/json';
import { changesSource } from '#ports/postgres/changes-source';
import { tableSink } from '#ports/postgres/table-sink';
import { tableSource } from '#ports/postgres/table-source';
import { CUSTOM_TYPES, TYPED_COLUMNS, TYPED_ROWS } from '../support/postgres-types.js';
import { usePostgres } from '../support/postgres.js';

const db = usePostgres();
const records = (items) => items.map(({ key, payload }) => ({ key, payload }));

beforeAll(async () => {
  await db.sql(CUSTOM_TYPES);
  // The test's own session is open already, and keeps the usual settings.
  const odd = {
    datestyle: 'SQL, DMY',
    timezone: 'Asia/Kathmandu',
    intervalstyle: 'sql_standard',
    extra_float_digits: -3,
    bytea_output: 'escape',
  };
  for (const [name, value] of Object.entries(odd))
    await db.admin(`alter database scratch set ${name} = '${value}'`);
});

async function contents(table) {
  return db.sql(`select t::text from ${table} t order by 1`);
}

it('every type gives one payload from a poll, a copy and the log, and reaches a mirror exactly', async () => {
  const table = await db.table(`id int primary key, ${TYPED_COLUMNS}`);
  const following = db.drive(changesSource, { table });
  await following.poll();
  for (const [id, row] of TYPED_ROWS.entries())
    await db.sql(`insert into ${table} values (${id}, ${row.map((_, at) => `$${at + 1}`).join()})`, row);

  const polling = db.drive(tableSource, { table });
  const polled = await polling.poll();
  expect(polled).toHaveLength(TYPED_ROWS.length);
  expect(records(await following.poll())).toEqual(records(polled));
  expect(records(await db.drive(changesSource, { table }).poll())).toEqual(records(polled));

  const fits = new Ajv({ strict: false }).compile(
    await tableSource.outputSchema(polling.config, polling.context),
  );
  for (const { payload } of polled)
    expect(fits(approximate(payload)), JSON.stringify(fits.errors)).toBe(true);
  expect(fits({ ...approximate(polled[0].payload), id: null })).toBe(false);

  // A refused row makes the sink apply its page another way.
  for (const refused of [[], [{ payload: { id: 'no number' } }]]) {
    const mirror = await db.table(`like ${table} including all`);
    const outcomes = await db.write({ table: mirror, key: 'id' }, [...polled, ...refused]);
    expect(outcomes.filter(({ status }) => status !== 'delivered')).toHaveLength(refused.length);
    expect(await contents(mirror)).toEqual(await contents(table));
  }
});

it('payloads are the JSON that an expression expects', async () => {
  const table = await db.table(`id int8 primary key, price numeric, at timestamptz, local timestamp, day date,
    took interval, tags text[], home address, doc jsonb, nothing jsonb, absent jsonb, raw bytea, ok bool`);
  await db.sql(`insert into ${table} values (1, 1.50, '2024-02-03 04:05:06.000007+01', '2024-02-03 04:05', '2024-02-03',
    '1 day 2 hours', '{a,NULL}', '(Elm,3,,,)', '{"a": [1]}', 'null', null, 'hi', true)`);
  expect((await db.drive(tableSource, { table }).poll())[0].payload).toEqual({
    id: 1,
    price: new ExactNumber('1.50'),
    at: '2024-02-03T03:05:06.000007Z',
    local: '2024-02-03T04:05:00',
    day: '2024-02-03',
    took: 'P1DT2H',
    tags: ['a', null],
    home: { street: 'Elm', number: 3, tags: null, since: null, extra: null },
    doc: { a: [1] },
    nothing: { $json: null },
    absent: null,
    raw: '\\x6869',
    ok: true,
  });
});

it('a composite key of any types pages, lists and deletes by one text', async () => {
  const key = ['at', 'name', 'n', 'raw', 'feel', 'f', 'code'];
  const table =
    await db.table(`at timestamptz, name text, n numeric, raw bytea, feel mood, f float8, code char(3),
    primary key (${key.join()})`);
  await db.sql(`insert into ${table}
    select '2024-02-03'::timestamptz + a * interval '1 microsecond', name, n, '\\x00', feel, 0.1 + 0.2::float8, 'ab'
    from generate_series(1, 2) a, unnest('{"","a,\\"b"}'::text[]) name, unnest('{1.0,NaN}'::numeric[]) n,
      unnest('{sad,"NULL"}'::mood[]) feel`);
  const polling = db.drive(tableSource, { table });
  const items = await polling.poll({ limit: 3 });
  expect(new Set(items.map(({ key }) => key)).size).toBe(16);
  const pull = { cursor: null, limit: 100, maxBytes: 1 << 20, signal: AbortSignal.timeout(9000) };
  expect((await polling.open().pullKeys(pull)).keys).toEqual(items.map(({ key }) => key));

  const following = db.drive(changesSource, { table });
  await following.poll();
  const mirror = await db.table(`like ${table} including all`);
  await db.write({ table: mirror, key }, items);
  await db.sql(`delete from ${table} where feel = 'sad'`);
  await db.write({ table: mirror, key }, await following.poll());
  expect(await contents(mirror)).toHaveLength(8);
  expect(await contents(mirror)).toEqual(await contents(table));
});

it('a key that is no scalar is named by its text', async () => {
  const table = await db.table('path int[] primary key');
  await db.sql(`insert into ${table} values ('{1}'), ('{1,2}'), ('{}')`);
  expect(await db.drive(tableSource, { table }).keys({ limit: 1 })).toEqual(['{}', '{1}', '{1,2}']);
});

it('append inserts each key once, and needs no right to change rows', async () => {
  const table = await db.table('id int unique, v text check (v <> $$bad$$), w text');
  await db.sql(`revoke update, delete on ${table} from scratch`);
  const config = { connection: 'c', table, key: 'id', mode: 'append' };
  const write = (...payloads) =>
    db.write(
      config,
      payloads.map((payload) => ({ payload })),
    );
  await write({ id: 1, v: 'first' }, { id: 1, v: 'second' }, { id: 2, v: 'first' }, { id: 2, w: 'second' });
  const outcomes = await write(
    { id: 1, v: 'third' },
    { id: 3, v: 'bad' },
    { id: 3, v: 'first' },
    { id: null },
  );
  expect(outcomes.map(({ status, error }) => error?.code ?? status)).toEqual([
    'delivered',
    'check_violation',
    'delivered',
    'key_missing',
  ]);
  expect(await db.sql(`select * from ${table} order by id`)).toEqual(
    [1, 2, 3].map((id) => ({ id, v: 'first', w: null })),
  );

  expect(tableSink.describe(config)).toMatchObject({ operations: ['upsert'] });
  const codes = async (changes, fields) =>
    (await tableSink.check({ ...config, ...changes }, { ...db.context(), fields })).map(({ code }) => code);
  expect(await codes({}, ['id', 'v'])).toEqual([]);
  expect(await codes({}, ['v'])).toEqual(['key_unmapped']);
  expect(await codes({ key: 'v' }, ['v'])).toEqual(['unique_index_missing']);
  expect(await codes({ mode: 'upsert' }, ['id'])).toEqual(['permission_denied']);
});
