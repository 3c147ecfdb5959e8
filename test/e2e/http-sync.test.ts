import { describe, expect, it, onTestFinished } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { json, startEndpoint } from '../support/endpoint.js';
import { blocks } from '../support/manual.js';
import { range, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const calls = ({ requests }) => requests.map(({ method, path }) => `${method} ${path}`);

describe('a sink with refs', () => {
  const byRef = { path: '/contacts/${{ ref }}' };
  const config = { path: '/contacts', ref: 'body.id', update: byRef, delete: byRef };
  const creating = (answer) =>
    startEndpoint((request) => (request.method === 'POST' ? answer(request) : 204));
  const change = (key, data = {}) => ({ key, data });
  const remove = (key) => ({ key, op: 'delete' });

  it.each(['http', 'http.once'])('%s follows a record from creation to deletion and back', async (port) => {
    const ids = ['9223372036854775807', '".."'];
    const crm = await creating(() => [201, {}, `{"id":${ids.shift()}}`]);
    const sync = await webhookSync(system, crm, { port, config });
    await sync.emit([remove('never'), change('a'), change('a'), remove('a'), change('a')]);
    await sync.until({ delivered: 4, receipts: 1 });
    const first = '/contacts/9223372036854775807';
    expect(calls(crm)).toEqual(['POST /contacts', `PATCH ${first}`, `DELETE ${first}`, 'POST /contacts']);
    expect(crm.requests[2].raw).toBe('');
    await sync.emit([change('a')]);
    await sync.drained(1);
    expect((await sync.ledger())[0].error.code).toBe('path_outside_base');
  });

  it('encodes a ref, takes a 404 for a delete, and leaves a 404 for an update dead', async () => {
    const crm = await startEndpoint(({ method }) => (method === 'POST' ? json({ id: 'a/b?c' }) : 404));
    const sync = await webhookSync(system, crm, { config });
    await sync.emit([change('a'), change('a'), remove('a')]);
    await sync.until({ delivered: 2, receipts: 0 });
    expect(calls(crm).slice(1)).toEqual(['PATCH /contacts/a%2Fb%3Fc', 'DELETE /contacts/a%2Fb%3Fc']);
    expect(await sync.ledger({ state: 'dead' })).toMatchObject([{ error: { code: 'http_404' } }]);
  });

  it('never creates a record again whose ref it could not read, and finds it once that is corrected', async () => {
    const crm = await creating(() =>
      json({ data: { id: 7 }, echo: 'bearer-secret' }, { 'set-cookie': 'a=cookie-secret' }),
    );
    const connection = { auth: { type: 'bearer', token: 'bearer-secret' } };
    const sync = await webhookSync(system, crm, { config, connection });
    await sync.emit([change('a', { v: 1 }), change('a', { v: 2 })]);
    await sync.drained(1);
    const ledger = await sync.ledger();
    expect(ledger[0].error).toMatchObject({
      code: 'ref_unreadable',
      message: expect.stringContaining('{"id":7}'),
    });
    expect(JSON.stringify([ledger, await system.ownSql('select * from pawl.receipts')])).not.toContain(
      '-secret',
    );

    const { sink } = sync.document;
    await sync.change({ sink: { ...sink, config: { ...sink.config, ref: 'body.data.id' } } });
    await sync.command('replay');
    await sync.drained();
    expect(calls(crm)).toEqual(['POST /contacts', 'PATCH /contacts/7']);
    expect(crm.accepted).toEqual([{ v: 1 }, { v: 2 }]);
  });

  it('keeps its refs while the config names the same collection', async () => {
    const crm = await creating(() => [201, { location: `/contacts/${crm.requests.length}` }]);
    const ref = 'headers.location.split("/")[2]';
    const sync = await webhookSync(system, crm, { config: { ...config, ref } });
    const { sink } = sync.document;
    const configs = [
      {},
      {
        path: '/v2/contacts/?notify=no',
        headers: { a: 'b' },
        update: { method: 'PUT', path: '/v2/contacts/${{ref}}' },
      },
      { path: '/firms', update: { path: '/firms/${{ ref }}' } },
      { path: '/firms?list=2', update: { path: '/firms/${{ ref }}?list=2' } },
    ];
    for (const [index, each] of configs.entries()) {
      await sync.change({ sink: { ...sink, config: { ...sink.config, ...each } } });
      await sync.emit([change('a')]);
      await sync.until({ delivered: index + 1 });
    }
    expect(calls(crm)).toEqual(['POST /contacts', 'PUT /v2/contacts/1', 'POST /firms', 'POST /firms?list=2']);
  });

  it('gives each element a ref of its own', async () => {
    const crm = await creating(({ body }) => json({ id: `id-${body.sku}` }));
    const sync = await webhookSync(system, crm, {
      config: { ...config, path: '/contacts?sku=${{ element }}' },
      transform: { each: { item: 'sku', in: 'payload', key: 'sku' }, map: { sku: 'sku' } },
    });
    await sync.emit([change('o', ['a', 'b']), change('o', ['b']), remove('o')]);
    await expect
      .poll(() => calls(crm))
      .toEqual([
        'POST /contacts?sku=a',
        'POST /contacts?sku=b',
        'DELETE /contacts/id-a',
        'PATCH /contacts/id-b',
        'DELETE /contacts/id-b',
      ]);
  });

  it('says what a config lacks', async () => {
    const crm = await startEndpoint();
    const install = (each) => webhookSync(system, crm, { config: each });
    await expect(install({ update: byRef })).rejects.toThrow('sink.config.update: needs "ref"');
    await expect(install({ delete: byRef })).rejects.toThrow('sink.config.delete: needs "ref"');
    await expect(install({ ...config, delete: { path: '../x' } })).rejects.toThrow('sink.config.delete.path');
    await expect(install({ ...config, ref: 'record.id' })).rejects.toThrow('sink.config.ref');
  });
});

describe('a sync from http.pages', () => {
  async function pulling(api, rest = {}) {
    const [name, out] = [system.name('api'), await startEndpoint()];
    const source = {
      port: 'http.pages',
      config: { connection: name, path: '/', items: 'body', key: 'payload.id' },
    };
    const sink = {
      port: 'http',
      config: { connection: `${name}-out`, path: '/', delete: { path: '/${{ item.key }}' } },
    };
    await system.client.apply([
      { kind: 'connection', name, type: 'http', url: api.url },
      { kind: 'connection', name: `${name}-out`, type: 'http', url: out.url },
      { kind: 'sync', name, source, sink, ...rest },
    ]);
    onTestFinished(() => system.http('DELETE', `/automations/${name}`));
    return { name, out, source };
  }

  it('delivers each change once, reports a record without a key once, and deletes nothing because of it', async () => {
    let records = [...range(4).map((id) => ({ id, v: 'a' })), { name: 'no id' }];
    const api = await startEndpoint(() => json(records));
    const { name, out, source } = await pulling(api, { poll: { interval: '100ms' }, reconcile: true });
    await system.until(name, { delivered: 4, ledger: { dead: 1 } });
    for (const [index, v] of ['b', 'a'].entries()) {
      records[0] = { v, id: 0 };
      await system.until(name, { delivered: 5 + index });
    }
    const polls = api.requests.length;
    await expect.poll(() => api.requests.length).toBeGreaterThan(polls + 2);
    expect(await system.status(name)).toMatchObject({ delivered: 6, ledger: { dead: 1 } });
    expect(new Set(out.requests.map(({ key }) => key)).size).toBe(6);
    const samples = await system.http('POST', '/automations/source-samples', {
      source: source.port,
      config: source.config,
      limit: 2,
    });
    expect(samples.body.samples).toEqual(records.slice(0, 2));
    await expect(system.command(name, 'resync', { from: 'now' })).rejects.toThrow('no history');

    records = records.filter(({ id }) => id !== 3);
    await system.command(name, 'run_now', { drive: 'reconcile' });
    await expect.poll(async () => (await system.status(name)).drives[1].last_error?.code).toBe('invalid_key');
    expect(out.requests).toHaveLength(6);
    records.pop();
    await system.command(name, 'run_now', { drive: 'reconcile' });
    await expect.poll(() => calls(out).slice(6)).toEqual(['DELETE /3']);
  });

  it('waits out a Retry-After across a restart, and goes on at the same page', async () => {
    const api = await startEndpoint(({ query }) => {
      if (!query.page) return json([{ id: 1 }], { link: '<?page=2>; rel=next' });
      return api.requests.length === 2 ? [429, { 'retry-after': '3' }] : json([{ id: 2 }]);
    });
    const { name } = await pulling(api, { poll: { interval: '100ms' } });
    const waitMs = async () => Date.parse((await system.status(name)).next_due_at) - api.requests[1]?.at;
    await expect.poll(waitMs).toBeGreaterThan(2900);
    await system.workers[0].kill();
    await system.revive();
    await system.until(name, { delivered: 2 });
    expect(calls(api).slice(0, 3)).toEqual(['GET /', 'GET /?page=2', 'GET /?page=2']);
    expect(api.requests[2].at - api.requests[1].at).toBeGreaterThan(2900);
  });
});

it('the documents in the page on webhooks are valid', async () => {
  const [block] = blocks('docs/webhooks.md', 'yaml');
  const documents = parseAllDocuments(block.replaceAll(/\$\{env:\w+\}/g, 'whsec_c2VjcmV0')).map((each) =>
    each.toJS(),
  );
  expect((await system.client.apply(documents)).items).toMatchObject([{ result: 'created' }]);
});
