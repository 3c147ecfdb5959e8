import { describe, expect, it } from 'vitest';
import { range } from '../support/syncs.js';
import { useSystem } from '../support/system.js';

const system = useSystem();

async function documents() {
  const name = system.name('orders');
  await system.sql(
    `create table ${name} (id int primary key, total int, twice int generated always as (total * 2) stored)`,
  );
  const sync = {
    kind: 'sync',
    name,
    source: { port: 'thread', config: { thread: name } },
    transform: { map: { id: 'payload.id', total: 'payload.total' } },
    sink: { port: 'postgres.table', config: { connection: name, table: name, key: ['id'] } },
  };
  const [thread, connection] = [
    { kind: 'thread', name },
    { kind: 'connection', name, type: 'postgres', url: system.env.database_url },
  ];
  return { name, sync, thread, connection, all: [sync, thread, connection] };
}

const apply = (all, rest = {}) => system.http('POST', '/apply', { documents: all, ...rest });
const results = ({ body }) => body.items.map(({ result }) => result);

describe('apply', () => {
  it('takes documents in any order, is safe to repeat, and writes nothing in a dry run', async () => {
    const { all, name, sync, thread } = await documents();
    expect(results(await apply(all, { dry_run: true }))).toEqual(['created', 'created', 'created']);
    expect(await system.http('GET', `/threads/${name}`)).toMatchObject({
      status: 404,
      body: { code: 'not_found' },
    });
    expect(results(await apply(all))).toEqual(['created', 'created', 'created']);
    thread.retention = '1d';
    expect(results(await apply(all))).toEqual(['unchanged', 'changed', 'unchanged']);
    expect(await system.client.get('automations', name)).toEqual(sync);
  });

  it.each([
    ['sync.transform.fliter', 'true', 'unknown_key', 'did you mean "filter"?'],
    ['sync.transform.filter', 'payload.total >', 'invalid_expression', 'at column 16'],
    ['sync.transform.map.total', 'paylod.total', 'invalid_expression', 'paylod'],
    ['sync.transform.map.totl', 'payload.total', 'column_missing', 'did you mean "total"?'],
    ['sync.transform.map.twice', '1', 'column_generated', 'generated'],
    ['sync.transform.map', { total: '1' }, 'key_unmapped', '"id"'],
    ['sync.source.config.thread', 'absent', 'reference_missing', 'no thread "absent"'],
    ['sync.source.config.key', 'payload.', 'invalid_expression', 'at column 9'],
    ['sync.sink.port', 'postgres', 'unknown_port', 'postgres.table'],
    ['sync.sink.config.table', 'absent', 'table_missing', '"absent" does not exist'],
    ['sync.sink.config.key', ['total'], 'unique_index_missing', 'CREATE UNIQUE INDEX'],
    ['sync.sink.config.table', 'a.b.c', 'invalid_value', 'a schema and a table'],
    ['sync.name', 'a.b', 'invalid_value', 'letters, digits'],
    ['sync.kind', 'snyc', 'unknown_kind', 'did you mean "sync"?'],
    ['thread.retention', 30, 'invalid_value', '30d'],
    ['connection.url', 'mysql://host/db', 'invalid_value', 'postgres://'],
  ])(
    'refuses %s = %j, names the place and the cause, and applies nothing',
    async (place, value, code, cause) => {
      const made = await documents();
      const [which, ...path] = place.split('.');
      path.slice(0, -1).reduce((object, key) => object[key], made[which])[path.at(-1)] = value;
      const error = {
        document: made.all.indexOf(made[which]),
        path,
        code,
        message: expect.stringContaining(cause),
      };
      expect(await apply(made.all)).toMatchObject({
        status: 422,
        body: { code: 'invalid_document', errors: [error] },
      });
      for (const collection of ['automations', 'threads', 'connections']) {
        expect((await system.http('GET', `/${collection}/${made.name}`)).status).toBe(404);
      }
    },
  );

  it('refuses a name that is declared twice, and a schema that is not one', async () => {
    const events = { placed: { schema: { type: 'object', requierd: ['id'] } } };
    const { body } = await apply([
      { kind: 'thread', name: 'twice', events },
      { kind: 'thread', name: 'twice' },
      7,
    ]);
    expect(body.errors.map(({ code }) => code)).toEqual([
      'invalid_schema',
      'duplicate_name',
      'invalid_value',
    ]);
  });

  it('refuses an event schema that never ends', async () => {
    const { body } = await apply([
      { kind: 'thread', name: 'loop', events: { a: { schema: { allOf: [{ $ref: '#' }] } } } },
    ]);
    expect(body.errors).toMatchObject([{ code: 'invalid_schema' }]);
  });

  it('answers a malformed path with a problem', async () => {
    expect(await system.http('GET', '/threads/%ff')).toMatchObject({
      status: 400,
      body: { code: 'invalid_request' },
    });
  });

  it('lists a collection page by page', async () => {
    const names = range(5).map((n) => `zz${n}`);
    await apply(names.map((name) => ({ kind: 'thread', name })));
    const first = await system.client.list('threads', { after: 'zz', limit: 3 });
    const second = await system.client.list('threads', { after: first.next, limit: 3 });
    expect([...first.items, ...second.items].map(({ name }) => name)).toEqual(names);
    expect(second.next).toBeNull();
  });
});

describe("a connection's secret", () => {
  it('is in no answer, log or stored row, even when the login fails', async () => {
    const { all, name, connection } = await documents();
    await apply(all);
    connection.url = Object.assign(new URL(connection.url), { password: 'canary-password' }).href;
    const refusal = await apply(all);
    expect(refusal.body.errors).toMatchObject([
      { path: ['sink', 'config', 'connection'], code: 'login_failed' },
    ]);

    const http = {
      kind: 'connection',
      name: 'api',
      type: 'http',
      url: 'https://u:canary-1@localhost/a?key=canary-2',
    };
    await apply([
      connection,
      { ...http, headers: { 'X-Key': 'canary-3' }, auth: { type: 'bearer', token: 'canary-4' } },
    ]);
    await system.client.append(name, [{ data: { id: 1, total: 1 } }]);
    const status = await system.until(name, { phase: 'degraded', last_error: { code: 'login_failed' } });
    const stored = await Promise.all(
      ['resources', 'commands', 'automations', 'drives'].map((table) =>
        system.ownSql(`select * from pawl.${table}`),
      ),
    );
    const listed = await system.client.listAll('connections');
    expect(JSON.stringify([refusal.text, status, stored, listed, system.output])).not.toContain('canary');

    const masked = await apply(listed.filter((each) => each.name === name));
    expect(masked.body.errors).toMatchObject([{ path: ['url'], code: 'masked_secret' }]);
  });
});
