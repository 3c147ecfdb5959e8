import { describe, expect, it } from 'vitest';
import { startEndpoint } from '../support/endpoint.js';
import { range, tableSync, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const row = (id, v = 0) => ({ data: { id, v } });
const issues = async () => (await system.http('GET', '/health')).body.issues;
const issue = (code, automation, remedy) =>
  expect.objectContaining({ code, automation, remedy: expect.stringContaining(remedy) });

describe('resync', () => {
  it('sends the source again under new delivery keys and the same item ids', async () => {
    const endpoint = await startEndpoint();
    const sync = await webhookSync(system, endpoint, { transform: { map: { id: 'item.id' } } });
    await sync.emit([row(1)]);
    await sync.drained();
    expect(await sync.command('resync')).toMatchObject({ outcome: { from: 'start' } });
    await sync.drained();
    const [first, second] = endpoint.requests;
    expect([second.body, second.key === first.key]).toEqual([first.body, false]);
  });

  it('starts at an instant or at the end, and keeps receipts', async () => {
    const sync = await tableSync(system);
    await sync.emit([{ key: 'a', ...row(1) }]);
    const between = Date.now() + 1;
    await expect.poll(Date.now).toBeGreaterThan(between);
    await sync.emit([row(2), row(3)]);
    await sync.drained();
    await system.sql(`truncate ${sync.name}`);
    await sync.command('resync', { from: new Date(between).toISOString() });
    expect(await sync.drained()).toMatchObject({ receipts: 1 });
    expect(await sync.rows('id')).toEqual([{ id: 2 }, { id: 3 }]);

    await sync.command('pause');
    await sync.emit([row(4)]);
    await sync.command('resync', { from: 'now' });
    expect(await sync.status()).toMatchObject({ phase: 'paused', lag: 0 });
    for (const from of ['yesterday', '2020-02-30T00:00:00Z', '2020-01-01T00:00:00', '2999-01-01T00:00:00Z']) {
      await expect(sync.command('resync', { from })).rejects.toMatchObject({ code: 'invalid_input' });
    }
  });

  it('needs `confirm` for an at-most-once sink', async () => {
    const sync = await webhookSync(system, await startEndpoint(), { port: 'http.once' });
    await expect(sync.command('resync')).rejects.toMatchObject({ status: 409, code: 'confirm_required' });
    expect(await sync.command('resync', { confirm: true })).toMatchObject({ state: 'applied' });
  });

  it('recovers a drive from a gap, as its health issue says', async () => {
    const sync = await tableSync(system);
    await sync.emit([row(1)]);
    await sync.drained();
    await system.bus.manager.streams.delete(`PAWL_THREAD_${sync.name}`);
    await system.client.apply([{ kind: 'thread', name: sync.name }]);
    await sync.emit([row(2)]);
    await sync.until({
      phase: 'blocked',
      issues: [issue('drive_blocked', sync.name, `pawl resync ${sync.name}`)],
    });
    await sync.command('resync');
    expect(await sync.drained()).toMatchObject({ delivered: 2, issues: [] });
  });
});

it('run_now ends a back-off, but not a pause', async () => {
  const endpoint = await startEndpoint(() => [429, { 'retry-after': '3600' }]);
  const sync = await webhookSync(system, endpoint, { connection: { concurrency: 1 } });
  await sync.emit(range(20).map((id) => row(id)));
  await sync.until({ phase: 'degraded', last_error: { code: 'rate_limited' } });
  endpoint.answer = () => 200;
  await sync.command('run_now');
  await sync.until({ phase: 'active', delivered: 4, ledger: { waiting: 16 } });
  await sync.command('pause');
  await expect(sync.command('run_now')).rejects.toMatchObject({ status: 409, code: 'paused' });
});

describe('health', () => {
  it('raises dead and uncertain items and a degraded drive, worst first, until they are cleared', async () => {
    expect((await system.http('GET', '/health')).body).toEqual({ healthy: true, issues: [] });
    const endpoint = await startEndpoint(({ body }) => body.v);
    const sync = await webhookSync(system, endpoint, { port: 'http.once' });
    await sync.emit([
      { key: 'a', ...row(1, 400) },
      { key: 'b', ...row(2, 500) },
    ]);
    await sync.until({ ledger: { dead: 1, uncertain: 1 } });
    await endpoint.close();
    await sync.emit([row(3, 200)]);
    await expect
      .poll(issues)
      .toEqual([
        issue('drive_degraded', sync.name, 'by itself'),
        issue('uncertain_items', sync.name, `pawl discard ${sync.name}`),
        issue('dead_items', sync.name, `pawl replay ${sync.name}`),
      ]);
    await endpoint.listen();
    await sync.command('discard', { keys: ['a', 'b'] });
    await expect.poll(issues).toEqual([]);
  });

  it('raises missing services, an overdue drive and a stuck command', async () => {
    const sync = await tableSync(system);
    await system.workers[0].end('SIGTERM');
    await sync.command('run_now');
    await system.dispatcher.end('SIGTERM');
    await sync.command('resume');
    await expect
      .poll(issues)
      .toEqual([
        issue('service_down', null, 'pawl serve dispatcher'),
        issue('service_down', null, 'pawl serve worker'),
        issue('drive_overdue', sync.name, 'worker'),
        issue('command_stuck', sync.name, 'dispatcher'),
      ]);
    await system.revive();
    await expect.poll(issues).toEqual([]);
  });
});

describe('samples', () => {
  const samples = (config, limit = 5) =>
    system.http('POST', '/automations/source-samples', { source: 'thread', config, limit });

  it('are exact payloads without deletes, come with the schema, and move no cursor', async () => {
    const schema = { type: 'object', required: ['id'] };
    const sync = await tableSync(system, { enabled: false, thread: { events: { a: { schema }, b: {} } } });
    expect((await samples({ thread: sync.name })).body).toEqual({ samples: [], output_schema: null });
    await sync.emit([{ op: 'delete', key: 1 }, ...range(3000).map((id) => ({ type: 'b', ...row(id) }))]);
    await sync.emit('{"type":"a","data":{"id":9007199254740993}}');

    expect((await samples({ thread: sync.name }, 2)).body.samples).toEqual([row(0).data, row(1).data]);
    expect((await samples({ thread: sync.name, type: 'a', from: 'now' })).text).toBe(
      `{"samples":[{"id":9007199254740993}],"output_schema":${JSON.stringify(schema)}}`,
    );
    expect(await sync.status()).toMatchObject({ lag: 3002 });
  });

  it.each([0, 101, 1.5, '5'])('refuse a limit of %j', async (limit) => {
    expect(await samples({ thread: 'any' }, limit)).toMatchObject({
      status: 400,
      body: { detail: expect.stringContaining('1 to 100') },
    });
  });
});

describe('a preview', () => {
  const preview = async (body) => (await system.http('POST', '/automations/preview', body)).body;
  const columns =
    'id int primary key, n serial, customer_id text not null, total int check (total > 0), note text';

  it("gives each sample's output, skip or error, checked against the table, and writes nothing", async () => {
    const sync = await tableSync(system, { columns, enabled: false });
    const transform = {
      filter: 'payload.ID > 0',
      map: { id: 'payload.ID', customer_id: 'payload.customer.id', total: 'payload.total' },
    };
    const sample = (ID, total, id = 'c') => ({ ID, total, customer: { id } });
    const samples = [
      sample(1, 5),
      sample(0, 5),
      { ID: 2, note: '' },
      sample(3, 'many'),
      sample(4, -1),
      sample(5, 1, null),
    ];
    const answer = await preview({ document: { ...sync.document, transform }, samples });

    expect(answer.results).toMatchObject([
      { output: { id: 1, customer_id: 'c', total: 5 } },
      { skipped: true },
      { error: { code: 'expression_failed', message: expect.stringContaining('transform.map.customer_id') } },
      { error: { code: 'invalid_value', message: expect.stringContaining('Column "total"') } },
      { error: { code: 'check_violation', record: { total: -1 } } },
      { error: { code: 'not_null_violation' } },
    ]);
    expect(answer.suggested_map).toEqual({
      id: 'payload.ID',
      customer_id: 'payload.?customer.?id',
      total: 'payload.?total',
      note: 'payload.?note',
    });
    expect(await system.sql(`select is_called from ${sync.name}_n_seq`)).toEqual([{ is_called: false }]);
    expect(await sync.status()).toMatchObject({ generation: 1 });
  });

  it('takes a first event that is too large to share, and suggests no column that it would refuse', async () => {
    const sync = await tableSync(system, {
      columns: 'id int primary key, k int generated always as identity',
      enabled: false,
    });
    await sync.emit([{ data: { id: 1, k: 1, text: 'x'.repeat(2_500_000) } }, row(2)]);
    const answer = await preview({
      document: { ...sync.document, transform: { map: { id: 'payload.id' } } },
    });
    expect([answer.results, answer.suggested_map]).toEqual([[{ output: { id: 1 } }], { id: 'payload.id' }]);
  });

  it('reads its samples from the source, and suggests a map that then passes', async () => {
    const sync = await tableSync(system, { columns, enabled: false });
    await sync.emit([{ data: { order: { id: 1, Total: 2 }, id: 7, 'Customer ID': 'c' } }]);
    const first = await preview({ document: sync.document });
    expect(first.results).toMatchObject([{ error: { code: 'column_missing' } }]);
    const second = await preview({ document: { ...sync.document, transform: { map: first.suggested_map } } });
    expect(second).toMatchObject({
      results: [{ output: { id: 7, customer_id: 'c', total: 2 } }],
      firings: [],
      warnings: [],
    });
  });
});
