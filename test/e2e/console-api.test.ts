import { describe, expect, it } from 'vitest';
import { collect } from '#client/paging';
import { startEndpoint } from '../support/endpoint.js';
import { range, tableSync, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';
import { natsClient, newTeam, teamSync } from '../support/teams.js';

const system = useSystem({ workers: 2 });

const causesOf = async ({ name }) => (await system.client.ledgerCauses(name)).items;
const namesOf = ({ items }) => items.map(({ name }) => name);

describe("the console's files", () => {
  it('take no token, come under a strict policy, and open nothing else', async () => {
    const page = await fetch(`${system.intake.url}/`);
    const policy = page.headers.get('content-security-policy');
    expect(policy).toMatch(
      /default-src 'none'; script-src 'self';.*connect-src 'self';.*frame-ancestors 'none'/,
    );
    expect(page.headers.get('cache-control')).toContain('max-age=0');
    const script = await fetch(new URL(/src="([^"]+\.js)"/.exec(await page.text())[1], page.url));
    expect(Object.fromEntries(script.headers)).toMatchObject({
      'content-type': expect.stringContaining('javascript'),
      'content-encoding': 'gzip',
      'cache-control': expect.stringContaining('immutable'),
    });
    const statusOf = async (path) => (await fetch(system.intake.url + path)).status;
    expect(await statusOf('/assets/missing.js')).toBe(404);
    expect(await statusOf('/assets/..%2f..%2fapps%2fintake%2fmain.js')).toBeOneOf([403, 404]);
    expect(await statusOf('/elsewhere')).toBe(401);
  });
});

describe('the overview', () => {
  it('pages worst first over what the caller may read', async () => {
    const team = await newTeam(system);
    const [fine, paused, dead, blocked] = await Promise.all(
      ['a_fine', 'b_paused', 'c_dead', 'd_blocked'].map((name) => teamSync(system, team, name)),
    );
    await tableSync(system);
    await Promise.all([fine.emit(1), dead.emit(-1, -2), system.command(paused.name, 'pause')]);
    await system.client.revokeGrant('connections', blocked.name, team.name);
    await blocked.emit(1);
    await Promise.all([
      system.drained(fine.name),
      system.drained(dead.name, 2),
      system.until(blocked.name, { phase: 'blocked' }),
    ]);

    const all = await collect(({ after }) => team.client.overview({ after, limit: 1 }));
    expect(all.items).toMatchObject([
      { name: 'd_blocked', phase: 'blocked', last_error: { code: 'access_revoked' } },
      { name: 'c_dead', phase: 'active', ledger: { dead: 2 } },
      { name: 'b_paused', phase: 'paused' },
      { name: 'a_fine', kind: 'sync', source: 'thread', sink: 'postgres.table', delivered: 1 },
    ]);
    expect(all.totals).toMatchObject({ automations: 4, ailing: 2, paused: 1, ledger: { dead: 2 } });
    expect(namesOf(await team.client.overview({ show: 'ailing' }))).toEqual(['d_blocked', 'c_dead']);
    expect(namesOf(await team.client.overview({ search: 'FINE' }))).toEqual(['a_fine']);
    for (const search of ['%', 'a_f_ne', "' or ''='", 'a\0'])
      expect(namesOf(await team.client.overview({ search }))).toEqual([]);
    expect((await system.client.overview()).totals.automations).toBe(5);
    expect((await (await newTeam(system)).client.overview()).totals).toMatchObject({
      automations: 0,
      ledger: { dead: 0 },
    });
  });

  it('has a counterpart that pages the whole status of each, by name', async () => {
    const team = await newTeam(system);
    const [behind, dead] = await Promise.all(
      ['e_behind', 'f_dead'].map((name) => teamSync(system, team, name)),
    );
    await tableSync(system);
    await system.command(behind.name, 'pause');
    await Promise.all([behind.emit(1, 2, 3), dead.emit(-1)]);
    await system.drained(dead.name, 1);
    const expected = [
      { name: 'e_behind', drives: [{ phase: 'paused', lag: 3 }], ledger: { dead: 0 }, issues: [] },
      { name: 'f_dead', drives: [{ lag: 0 }], ledger: { dead: 1 }, issues: [{ code: 'dead_items' }] },
    ];
    expect(await team.client.statuses()).toMatchObject({ items: expected, next: null });
    expect((await collect(({ after }) => team.client.statuses({ after, limit: 1 }))).items).toMatchObject(
      expected,
    );
    expect(await (await newTeam(system)).client.statuses()).toEqual({ items: [], next: null });
  });

  it('lists every replica, and where it runs only for an operator', async () => {
    const listed = async (client) => (await client.services()).items;
    await expect
      .poll(async () =>
        (await listed(system.client))
          .map(({ service, instance }) => `${service} ${instance.split(':').at(-1)}`)
          .sort(),
      )
      .toEqual(system.standard.map(({ name, pid }) => `${name} ${pid}`).sort());
    const { client } = await newTeam(system);
    await expect
      .poll(async () => (await listed(client)).map(({ instance }) => instance))
      .toEqual(Array(5).fill(null));
  });
});

describe('activity', () => {
  it('counts each delivery once under two dispatchers, follows lag, and keeps nothing for an idle sync', async () => {
    const second = await system.replica('dispatcher');
    const [busy, behind, idle] = await Promise.all([
      tableSync(system),
      tableSync(system, { enabled: false }),
      tableSync(system),
    ]);
    const events = range(300).map((id) => ({ data: { id } }));
    await Promise.all([busy.emit(events), behind.emit(events)]);
    const total = (rates) => Math.round(rates.reduce((sum, rate) => sum + rate * 10, 0));
    const pointsOf = async ({ name }, window = '15m') => (await system.client.activity(name, window)).points;
    await expect
      .poll(async () => total((await pointsOf(busy)).map(({ rate }) => rate)), { interval: 250 })
      .toBe(300);
    await expect
      .poll(async () => (await pointsOf(behind, '24h')).at(-1), { interval: 250 })
      .toMatchObject({ rate: 0, lag: 300 });
    await second.kill();

    const summaryOf = async ({ name }) => (await system.client.overview({ search: name })).items[0];
    expect([total((await summaryOf(busy)).rates), (await summaryOf(behind)).lag]).toEqual([300, 300]);
    expect((await pointsOf(idle, '1h')).map(({ rate, lag }) => rate + lag)).toEqual(Array(360).fill(0));
    const rows = 'select from pawl.activity join pawl.automations on id = automation_id where name = $1';
    expect(await system.ownSql(rows, [idle.name])).toEqual([]);
    const sums = `select period, sum(delivered)::int, max(extract(epoch from expires_at) - ends)::int as kept from pawl.activity
      join pawl.automations on id = automation_id where name = $1 group by 1 order by 1`;
    expect(await system.ownSql(sums, [busy.name])).toEqual([
      { period: 10, sum: 300, kept: 3610 },
      { period: 300, sum: 300, kept: 86_700 },
    ]);
    expect(total((await system.client.overview()).totals.rates)).toBeGreaterThanOrEqual(300);
    expect(total((await (await newTeam(system)).client.overview()).totals.rates)).toBe(0);

    await system.ownSql(`update pawl.activity set expires_at = now() - interval '1 second'`);
    await system.dispatcher.kill();
    await system.revive();
    await expect.poll(() => system.ownSql(rows, [busy.name])).toEqual([]);
  });
});

describe("a ledger's causes", () => {
  it('group errors that differ only in their values, and are replayed and discarded one by one', async () => {
    const map = { id: 'payload.id', v: 'payload.v', w: 'int(payload.w)', u: 'payload.u' };
    const sync = await tableSync(system, {
      columns: 'id int primary key, v int check (v > 0), w int, u text unique',
      source: { key: 'payload.id' },
      transform: { map },
    });
    const faults = [
      ...['one', 'two', 'x"y', 'fo\u0000ur'].map((w) => ({ w })),
      ...['red', 'green', 'blue'].map((v) => ({ v })),
      ...[-1, -2].map((v) => ({ v })),
      { v: undefined },
      { u: undefined },
    ];
    await sync.emit(faults.map((fault, id) => ({ data: { id, v: 1, w: 1, u: `u${id}`, ...fault } })));
    await sync.drained(faults.length);
    const causes = await causesOf(sync);
    expect(causes.map(({ count, error }) => `${count} ${error.code}`)).toEqual([
      '4 expression_failed',
      '3 invalid_value',
      '2 check_violation',
      '1 expression_failed',
      '1 expression_failed',
    ]);
    const [, colours, negatives] = causes.map(({ cause }) => ({ cause }));
    expect((await sync.ledger(colours)).map(({ payload }) => payload.v)).toEqual(['red', 'green', 'blue']);

    await system.sql(`alter table ${sync.name} drop constraint ${sync.name}_v_check`);
    expect((await sync.command('replay', negatives)).outcome).toEqual({ replayed: 2 });
    expect((await sync.command('discard', colours)).outcome).toEqual({ discarded: 3 });
    await sync.drained(6);
    expect(await sync.rows('v')).toEqual([{ v: -1 }, { v: -2 }]);
    expect((await causesOf(sync)).map(({ count }) => count)).toEqual([4, 1, 1]);
    await expect(sync.command('discard', { states: ['dead'] })).rejects.toMatchObject({
      code: 'invalid_input',
    });
  });

  it('leave uncertain items alone unless that state is named, and then free what waited', async () => {
    const endpoint = await startEndpoint(({ body }) =>
      body.v === 1 ? [500, {}, `{"trace":"${body.key}"}`] : 200,
    );
    const sync = await webhookSync(system, endpoint, { port: 'http.once' });
    await sync.emit([1, 2].flatMap((v) => ['a', 'b'].map((key) => ({ key, data: { key, v } }))));
    await sync.until({ ledger: { uncertain: 2, waiting: 2 } });
    const causes = await causesOf(sync);
    expect(causes).toMatchObject([
      { state: 'uncertain', count: 2, error: { code: 'http_500' } },
      { state: 'waiting', count: 2, reason: 'behind' },
    ]);
    const [{ cause }] = causes;
    expect((await sync.command('replay', { cause })).outcome).toEqual({ replayed: 0 });
    expect((await sync.command('discard', { cause })).outcome).toEqual({ discarded: 0 });
    expect((await sync.command('discard', { cause, states: ['uncertain'] })).outcome).toEqual({
      discarded: 2,
    });
    await sync.drained();
    expect(endpoint.requests.map(({ body }) => body.v)).toEqual([1, 1, 2, 2]);
  });
});

describe("a thread's events", () => {
  it('are listed newest first across messages, malformed ones too', async () => {
    const name = system.name('thread');
    await system.client.apply([{ kind: 'thread', name, nats: true }]);
    expect(await system.client.events(name)).toEqual({ items: [], next: null });
    for (const from of [0, 5])
      await system.client.append(
        name,
        range(5, from).map((data) => ({ data })),
      );
    const nats = await natsClient(system);
    for (const body of ['{"data":10,"key":"k","type":"t"}', 'no JSON'])
      await nats.request(`pawl.thread.${name}`, body);

    for (const limit of [1, 4, 7, 100]) {
      const { items } = await collect(({ after }) => system.client.events(name, { after, limit }));
      expect(items.map(({ data }) => data)).toEqual(['no JSON', ...range(11).reverse()]);
      expect(items.slice(0, 2)).toMatchObject([
        { error: { code: 'malformed_event' } },
        { key: 'k', type: 't', error: null },
      ]);
    }
  });
});
