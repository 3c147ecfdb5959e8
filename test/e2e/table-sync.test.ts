import { describe, expect, it } from 'vitest';
import { range, tableSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const row = (id, v = 0, rest = {}) => ({ data: { id, v }, ...rest });

describe('a thread into a table', () => {
  it('filters, maps and upserts, and a clean page writes no ledger row and no receipt', async () => {
    const transform = {
      filter: 'payload.paid',
      map: { id: 'payload.id', v: '${{ payload.quantity * payload.price + 1 }}' },
    };
    const sync = await tableSync(system, { transform });
    await sync.emit(
      range(10_000).map((id) => ({ data: { id, paid: id % 2 === 0, quantity: id, price: 3 } })),
    );

    expect(await sync.drained()).toMatchObject({
      delivered: 5000,
      receipts: 0,
      generation: 1,
      subject: 'operator',
    });
    expect(await sync.rows()).toEqual(range(5000).map((n) => ({ id: 2 * n, v: 6 * n + 1 })));
    const stored = 'select (select count(*) from pawl.ledger) + (select count(*) from pawl.receipts) as rows';
    expect(await system.ownSql(stored)).toEqual([{ rows: '0' }]);
  });

  it('ends a key that changes several times in a page as if each change were applied in order', async () => {
    const sync = await tableSync(system, {
      columns: `id int primary key, v int, note text default 'default'`,
    });
    await sync.emit([
      { data: { id: 1, v: 1, note: 'kept' } },
      row(1, 2),
      { data: { id: 2, v: 1, note: 'dropped' } },
      { op: 'delete', key: 2 },
      row(2, 2),
      row(3, 1),
      { op: 'delete', key: '3' },
    ]);
    await sync.drained();
    expect(await sync.rows()).toEqual([
      { id: 1, v: 2, note: 'kept' },
      { id: 2, v: 2, note: 'default' },
    ]);
  });

  it('keeps the values of unmapped columns, even required ones', async () => {
    const sync = await tableSync(system, { columns: 'id int primary key, v int, owner text not null' });
    await system.sql(`insert into ${sync.name} values (1, 0, 'theirs')`);
    await sync.emit([row(1, 5), row(2, 5)]);
    await sync.drained(1);
    expect(await sync.rows()).toEqual([{ id: 1, v: 5, owner: 'theirs' }]);
    expect(await sync.ledger()).toMatchObject([{ item_key: '2', error: { code: 'not_null_violation' } }]);
  });

  it('copies values exactly, whatever the time zone', async () => {
    const columns = `id bigint primary key, amount numeric, at timestamptz, naive timestamptz, day date, whole int,
      "constructor" text, "a ""b" text, tags text[], doc jsonb`;
    const sync = await tableSync(system, { columns });
    const doc = '{"n": 0.1234567890123456789012345, "__proto__": {"x": 19.90}}';
    await sync.emit(
      `{"data": {"id": 9223372036854775807, "amount": 12345678901234567890.123456789010, "whole": 10.0,
        "at": "2026-03-29T01:30:00.123456+02:00", "naive": "2026-03-29T02:30:00", "day": "2026-03-29",
        "constructor": "x'); drop table y; --", "a \\"b": "$1 \\\\ \\t 😀", "tags": ["a,b", "c\\"d"], "doc": ${doc}}}`,
    );
    await sync.drained();
    const select = `id, amount, (at at time zone 'UTC')::text as at, (naive at time zone 'UTC')::text as naive, day::text,
      whole, "constructor" as named, "a ""b" as quoted, tags, doc::text`;
    expect(await sync.rows(select)).toEqual([
      {
        id: '9223372036854775807',
        amount: '12345678901234567890.123456789010',
        at: '2026-03-28 23:30:00.123456',
        naive: '2026-03-29 02:30:00',
        day: '2026-03-29',
        whole: 10,
        named: "x'); drop table y; --",
        quoted: '$1 \\ \t 😀',
        tags: ['a,b', 'c"d'],
        doc,
      },
    ]);
  });

  it('upserts and deletes by a composite key', async () => {
    const sync = await tableSync(system, {
      columns: 'a text, b bigint, v int, primary key (b, a)',
      key: ['a', 'b'],
    });
    await sync.emit(
      '{"data":{"a":"x","b":9007199254740993,"v":1}}\n{"data":{"a":"x","b":9007199254740992,"v":2}}',
    );
    await sync.drained();
    await sync.emit('{"op":"delete","key":["x",9007199254740993]}');
    expect(await sync.drained()).toMatchObject({ receipts: 0 });
    expect(await sync.rows()).toEqual([{ a: 'x', b: '9007199254740992', v: 2 }]);
  });

  it('follows a column whose type changes under it', async () => {
    const sync = await tableSync(system, { columns: 'id int primary key, v numeric(6, 1)' });
    await sync.emit([row(1, 1.5)]);
    await sync.drained();
    await system.sql(`alter table ${sync.name} alter v type numeric(8, 3)`);
    await sync.emit([row(2, 1.125)]);
    await sync.drained();
    expect(await sync.rows('v')).toEqual([{ v: '1.500' }, { v: '1.125' }]);
  });

  it('splits a page whose mapped records outgrow one message', async () => {
    const transform = { map: { id: 'payload.id', v: 'range(0, 100).map(n, payload.text).join("")' } };
    const sync = await tableSync(system, { columns: 'id int primary key, v text', transform });
    const events = range(200).map((id) => ({ data: { id, text: 'é'.repeat(id === 7 ? 30_000 : 1000) } }));
    await sync.emit(events);
    expect(await sync.drained(1)).toMatchObject({ delivered: 199 });
    expect(await sync.ledger()).toMatchObject([{ item_key: '7', error: { code: 'row_too_large' } }]);
  });
});

describe('receipts', () => {
  it('are written only when the mapping changes, and lead a delete to the right row', async () => {
    const sync = await tableSync(system);
    await sync.emit([row(105, 1, { key: '5' }), row(7, 1, { key: 'seven' })]);
    expect(await sync.drained()).toMatchObject({ receipts: 2 });
    const versions = () => system.ownSql('select xmin::text from pawl.receipts order by item_key');
    const before = await versions();

    await sync.emit([row(105, 2, { key: '5' })]);
    await sync.drained();
    expect(await versions()).toEqual(before);

    // Record "7" was never delivered, so its delete must not take the row whose id happens to be 7.
    await sync.emit([
      { op: 'delete', key: '5' },
      { op: 'delete', key: '7' },
    ]);
    expect(await sync.drained()).toMatchObject({ receipts: 1 });
    expect(await sync.rows()).toEqual([{ id: 7, v: 1 }]);
  });

  it('lead a delete to where the record really is when its move was refused', async () => {
    const sync = await tableSync(system, { columns: 'id int primary key, v int check (v >= 0)' });
    await sync.emit([row(1, 1, { key: 'a' }), row(2, 1, { key: 'b' })]);
    await sync.drained();
    await sync.emit([row(2, -1, { key: 'a' }), { op: 'delete', key: 'a' }]);
    await sync.drained(1);
    expect(await sync.rows()).toEqual([{ id: 2, v: 1 }]);
  });

  it('are retired with their sync, which keeps its rows', async () => {
    const sync = await tableSync(system);
    await sync.emit([row(1, 1, { key: 'a' })]);
    await sync.drained();
    const [{ receipt_set }] = await system.ownSql('select receipt_set from pawl.drives');
    await sync.command('delete');
    expect(
      await system.ownSql('select from pawl.retired_receipts where receipt_set = $1', [receipt_set]),
    ).toHaveLength(1);
    expect(await sync.rows()).toHaveLength(1);
  });
});

describe('a table that is not ready', () => {
  it.each([
    ['table_missing', 'rename to elsewhere', 'alter table elsewhere rename to $'],
    ['column_missing', 'drop column v', 'alter table $ add column v int'],
    ['unique_index_missing', 'drop constraint pk', 'alter table $ add primary key (id)'],
  ])('degrades the drive with %s, fills no ledger, and heals by itself', async (code, harm, cure) => {
    const columns = `id int ${code === 'unique_index_missing' ? 'constraint pk' : ''} primary key, v int`;
    const sync = await tableSync(system, {
      columns,
      transform: { map: { id: 'payload.id', v: 'payload.v' } },
    });
    await sync.emit([row(0)]);
    await sync.drained();
    await system.sql(`alter table ${sync.name} ${harm}`);
    await sync.emit(range(500, 1).map((id) => row(id)));

    expect(await sync.until({ phase: 'degraded', last_error: { code } })).toMatchObject({ lag: 500 });
    expect(await sync.ledger()).toEqual([]);
    await system.sql(cure.replace('$', sync.name));
    await sync.drained();
    expect(await sync.rows()).toHaveLength(501);
  });
});
