import { describe, expect, it } from 'vitest';
import { gate, startEndpoint } from '../support/endpoint.js';
import { range, tableSync, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const row = (id, v = 0) => ({ data: { id, v } });
const change = (key, v = 0) => ({ key, data: { key, v } });
const CHECKED = 'id int primary key, v int constraint positive check (v >= 0)';
const QUICK = { base: '20ms', cap: '100ms' };

describe('a bad record', () => {
  it('fails alone, whatever is wrong with it', async () => {
    const columns = `${CHECKED}, note varchar(5) unique`;
    const sync = await tableSync(system, { columns });
    const bad = new Map<number, [object, string]>([
      [10, [{ v: -1 }, 'check_violation']],
      [11, [{ v: 'many' }, 'invalid_value']],
      [500, [{ note: 'too long' }, 'invalid_value']],
      [600, [{ note: 'a\0b' }, 'invalid_value']],
      [601, [{ note: '\ud800' }, 'invalid_value']],
      [700, [{ note: 'n1' }, 'unique_violation']],
      [999, [{ extra: 1 }, 'column_missing']],
    ]);
    const events = range(1000).map((id) => ({ data: { id, v: id, note: `n${id}`, ...bad.get(id)?.[0] } }));
    await sync.emit(events);

    expect(await sync.drained(bad.size)).toMatchObject({ delivered: 1000 - bad.size });
    expect((await sync.rows()).map(({ id }) => id)).toEqual(range(1000).filter((id) => !bad.has(id)));
    const ledger = await sync.ledger();
    expect(ledger).toMatchObject(
      [...bad].map(([id, [, code]]) => ({
        item_key: `${id}`,
        state: 'dead',
        attempts: 1,
        error: { code },
        payload: events[id].data,
      })),
    );
    expect(ledger[1].error.message).toContain('Column "v"');
  });

  it('is kept whole even if its key is huge and holds NUL and a lone surrogate', async () => {
    const sync = await tableSync(system, { transform: { map: { id: 'payload.id', v: 'payload.missing' } } });
    const key = `\0\udc00${range(3000).join()}`;
    await sync.emit([{ key, data: { id: 1, text: '\0\ud800' } }]);
    await sync.drained(1);
    expect(await sync.ledger({ state: 'dead' })).toMatchObject([
      { item_key: key, payload: { text: '\0\ud800' } },
    ]);

    await sync.change({ transform: { map: { id: 'payload.id' } } });
    expect(await sync.command('replay', { keys: [key] })).toMatchObject({ outcome: { replayed: 1 } });
    expect(await sync.drained()).toMatchObject({ receipts: 1 });
  });

  it('that is costly to transform fails, and the rest flow', async () => {
    const map = {
      id: 'payload.id',
      v: 'size(range(0, payload.v).map(a, range(0, payload.v).map(b, a * b)))',
    };
    const sync = await tableSync(system, { transform: { map } });
    await sync.emit([row(1, 2), row(2, 100_000), row(3, 3)]);
    await sync.drained(1);
    expect(await sync.rows()).toEqual([
      { id: 1, v: 2 },
      { id: 3, v: 3 },
    ]);
    expect(await sync.ledger()).toMatchObject([{ error: { code: 'expression_budget' } }]);
  });
});

describe('replay', () => {
  it('runs stored items through the current transform, and leaves tombstones that expire', async () => {
    const sync = await tableSync(system, { transform: { map: { id: 'payload.id', v: 'payload.value' } } });
    await sync.emit(range(6000).map((id) => row(id, id)));
    await sync.drained(6000);
    const [first] = await sync.ledger({ limit: 1 });
    expect(first.error.message).toMatch(/^transform\.map\.v: .*value/);

    await sync.change({ transform: { map: { id: 'payload.id', v: 'payload.v' } } });
    expect(await sync.command('replay')).toMatchObject({ state: 'applied', outcome: { replayed: 6000 } });
    await sync.drained();
    expect(await sync.rows()).toEqual(range(6000).map((id) => ({ id, v: id })));
    expect(await sync.ledger()).toEqual([]);
    const [tombstone] = await sync.ledger({ state: 'resolved', limit: 1 });
    expect(tombstone).toMatchObject({ delivery_key: first.delivery_key, state: 'delivered', payload: null });
    expect(Date.parse(tombstone.expires_at)).toBeGreaterThan(Date.now());
  });

  it.each([
    ['a later page', true],
    ['the same page', false],
  ])('does not put an old dead change over one that was delivered in %s', async (_, apart) => {
    const sync = await tableSync(system, { columns: CHECKED });
    const old = [row(1, -1), row(2, -1), row(3, 5), row(3, -3)];
    const newer = [row(1, 7), { op: 'delete', key: 2 }];
    if (apart) await sync.emit(old).then(() => sync.drained(3));
    await sync.emit(apart ? newer : [...old, ...newer]);
    await sync.drained(3);

    await system.sql(`alter table ${sync.name} drop constraint positive`);
    await sync.command('replay');
    await sync.drained();
    expect(await sync.rows()).toEqual([
      { id: 1, v: 7 },
      { id: 3, v: -3 },
    ]);
    expect((await sync.ledger({ state: 'resolved' })).map(({ state }) => state)).toEqual([
      'superseded',
      'superseded',
      'delivered',
    ]);
  });

  it('does not put old over new even if the dead change could not name its record', async () => {
    const sync = await tableSync(system, { transform: { map: { id: 'payload.id', v: 'payload.v' } } });
    const misspelt = (id, v) => ({ data: { ID: id, v } });
    await sync.emit([
      row(3, 1),
      misspelt(1, 1),
      misspelt(2, 1),
      misspelt(2, 2),
      misspelt(3, 2),
      misspelt(4, 1),
      row(4, 2),
    ]);
    await sync.drained(5);
    await sync.emit([row(1, 2)]);
    await sync.drained(5);

    await sync.change({
      transform: { map: { id: 'has(payload.id) ? payload.id : payload.ID', v: 'payload.v' } },
    });
    await sync.command('replay');
    await sync.drained();
    expect(await sync.rows()).toEqual([1, 2, 3, 4].map((id) => ({ id, v: 2 })));
  });

  it('lists the ledger page by page, by state and by key', async () => {
    const sync = await tableSync(system, { columns: CHECKED });
    await sync.emit(range(25).map((id) => row(id, -1)));
    await sync.drained(25);
    await sync.command('discard', { keys: [3] });
    const keys = [];
    for (let after; after !== null;) {
      const page = await system.client.ledger(sync.name, { limit: 8, after });
      keys.push(...page.items.map(({ item_key }) => Number(item_key)));
      after = page.next;
    }
    expect(keys).toEqual(range(25).filter((id) => id !== 3));
    expect(await sync.ledger({ key: '4' })).toMatchObject([{ item_key: '4' }]);
    expect(await sync.ledger({ state: 'discarded' })).toMatchObject([{ item_key: '3' }]);
    expect(await sync.ledger({ state: 'retrying' })).toEqual([]);
  });
});

describe('an unresolved change', () => {
  it('holds the later changes of its own record, in order, and nothing else', async () => {
    let isBroken = true;
    const endpoint = await startEndpoint(({ body }) => (isBroken && body.key === 'a' ? 500 : 200));
    const sync = await webhookSync(system, endpoint, { retry: QUICK });
    await sync.emit([change('a', 0), change('b', 0), change('a', 1), change('b', 1)]);
    await sync.until({ lag: 0, ledger: { retrying: 1, waiting: 1 } });
    await sync.emit([...range(700, 2).map((v) => change('a', v)), change('c')]);
    await sync.until({ phase: 'active', lag: 0, delivered: 3, ledger: { retrying: 1, waiting: 701 } });
    await expect.poll(async () => (await sync.ledger({ state: 'retrying' }))[0].attempts).toBeGreaterThan(2);
    expect(await sync.ledger({ limit: 2 })).toMatchObject([
      { state: 'retrying', error: { code: 'http_500' } },
      { state: 'waiting', reason: 'behind', attempts: 0 },
    ]);
    const tries = endpoint.requests.filter(({ body }) => body.key === 'a');
    expect(new Set(tries.map(({ key, raw }) => key + raw)).size).toBe(1);

    isBroken = false;
    await sync.emit([change('a', 702)]);
    await sync.drained();
    expect(endpoint.accepted.filter(({ key }) => key === 'a').map(({ v }) => v)).toEqual(range(703));
  });

  it('dies after retry.max_attempts, and then holds nothing', async () => {
    const endpoint = await startEndpoint(({ body }) => (body.v === 0 ? 500 : 200));
    const sync = await webhookSync(system, endpoint, { retry: { ...QUICK, max_attempts: 3 } });
    await sync.emit([change('a', 0), change('a', 1)]);
    await sync.drained(1);
    expect(endpoint.requests.map(({ body }) => body.v)).toEqual([0, 0, 0, 1]);
  });

  it('that hangs is committed as waiting, and its answer is collected without a resend', async () => {
    const { opened, open } = gate();
    const endpoint = await startEndpoint(({ body }) => (body.key === 'slow' && body.v === 0 ? opened : 200));
    const sync = await webhookSync(system, endpoint);
    await sync.emit([change('slow', 0), change('slow', 1), change('b')]);
    await sync.until({ lag: 0, delivered: 1, ledger: { waiting: 2 } });
    expect(await sync.ledger()).toMatchObject([{ reason: 'in_flight' }, { reason: 'behind' }]);
    await sync.emit([change('c')]);
    await sync.until({ delivered: 2 });

    open(200);
    await sync.drained();
    expect(endpoint.requests.filter(({ body }) => body.key === 'slow').map(({ body }) => body.v)).toEqual([
      0, 1,
    ]);
  });

  it('whose row is locked retries alone', async () => {
    const sync = await tableSync(system, { retry: QUICK });
    await system.sql(`insert into ${sync.name} values (1, 0)`);
    const session = await system.session();
    await session.query(`begin; select from ${sync.name} where id = 1 for update`);
    await sync.emit([row(1, 1), row(2, 1), row(1, 2)]);
    await sync.until({ lag: 0, delivered: 1, ledger: { retrying: 1, waiting: 1 } });
    await session.query('commit').finally(() => session.release());
    await sync.drained();
    expect(await sync.rows()).toEqual([
      { id: 1, v: 2 },
      { id: 2, v: 1 },
    ]);
  });

  it('stops the pulls at round.max_unresolved, while retries go on', async () => {
    const endpoint = await startEndpoint(() => 500);
    const sync = await webhookSync(system, endpoint, { retry: QUICK, round: { max_unresolved: 5 } });
    await sync.emit(range(20).map((n) => change(`k${n}`)));
    await sync.until({ phase: 'backpressure', lag: 15, ledger: { retrying: 5 } });
    await expect.poll(() => endpoint.requests.length).toBeGreaterThan(15);
    expect(new Set(endpoint.requests.map(({ key }) => key)).size).toBe(5);

    endpoint.answer = () => 200;
    expect(await sync.drained()).toMatchObject({ delivered: 20 });
  });
});
