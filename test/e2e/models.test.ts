import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { deleteExpired } from '#database/expiry';
import { expiredOfWorkflows } from '#workflow/retention';
import { gate, json, startEndpoint } from '../support/endpoint.js';
import { blocks } from '../support/manual.js';
import { run as execute, useProject } from '../support/plugins/project.js';
import { ROOT, usePlugins } from '../support/plugins/use-plugins.js';
import { CLI } from '../support/service.js';
import { range, tableSync, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';
import { newTeam } from '../support/teams.js';
import { flow, outline, over, post, QUICKLY, RunHandle, STOCK, step } from '../support/workflows.js';

const project = useProject();
usePlugins(STOCK, project.path('seating.js'));
const system = useSystem();
const echo = { value: 'inputs' };
const names = (records) => records.map(({ name }) => name);
const rawRun = async ({ id }) => (await system.http('GET', `/runs/${id}`)).text;
const stepsOf = (methods) => Object.keys(methods).map((name) => step(name, { retry: QUICKLY }));

/** Retention as the dispatcher runs it, once all that exists has been made old. */
async function expireAll() {
  await system.ownSql(`update pawl.records set replaced_at = replaced_at - interval '1 year';
    update pawl.runs set finished_at = finished_at - interval '1 year';
    update pawl.run_endings set ended_at = ended_at - interval '1 year'`);
  await deleteExpired({ query: ({ text }) => system.ownSql(text) }, expiredOfWorkflows());
}

it.each([
  ['missing_key', [], {}],
  ['invalid_value', ['methods', 'a'], { methods: { a: { ...post('/'), value: '1' } } }],
  ['invalid_value', ['type'], { type: 'stok' }],
  ['unknown_key', ['config', 'colour'], { type: 'stock', config: { connection: '$name', colour: 1 } }],
  ['invalid_expression', ['methods', 'a', 'value'], { methods: { a: { value: 'output.id' } } }],
  ['invalid_schema', ['methods', 'a', 'inputs'], { methods: { a: { ...echo, inputs: { type: 'obect' } } } }],
  [
    'wrong_type',
    ['methods', 'a', 'sql', 'connection'],
    { methods: { a: { sql: { connection: '$name', query: 'select' } } } },
  ],
  [
    'invalid_value',
    ['methods', 'a', 'sql', 'query'],
    { methods: { a: { sql: { connection: '$name', query: '${{ 1 }}' } } } },
  ],
])('a model is refused with %s at %j', async (code, path, model) => {
  await expect(flow(system, { model })).rejects.toMatchObject({ extras: { errors: [{ code, path }] } });
});

describe('an http method', () => {
  it('encodes what it puts in a URL, and stays under its base', async () => {
    const http = {
      connection: '$name',
      method: 'PUT',
      path: '/a/${{ inputs.id }}',
      query: { q: '${{ inputs.id }}' },
      body: 1,
    };
    const put = await flow(system, { methods: { a: { http } }, steps: [step('a')] });
    await put.run({ id: 'x/y?z' });
    expect((await put.run({ id: '..' })).status).toBe('failed');
    expect(put.endpoint.requests).toMatchObject([{ method: 'PUT', path: '/a/x%2Fy%3Fz?q=x%2Fy%3Fz' }]);
  });

  it.each([
    { type: 'bearer', token: 'canary/"1' },
    { type: 'basic', username: 'u', password: 'admin' },
    { type: 'oauth2', client_id: 'c', client_secret: 'canary-client' },
  ])('keeps no credential that an answer echoes, and all else, with %j', async (auth) => {
    const ordinary = { role: 'admin', tenant: 'acme-holdings', type: 'application/json', word: 'pin42s' };
    const echoing = await startEndpoint(({ path, headers }) => {
      if (path === '/token') return json({ access_token: 'canary-issued', token_type: 'Bearer' });
      const { authorization, cookie, 'x-pin-key': pin } = headers;
      const body = {
        path,
        authorization,
        cookie: cookie.split('=')[1],
        pin,
        [headers['x-api-key']]: [ordinary],
      };
      return [200, {}, JSON.stringify(body).replaceAll('can', '\\u0063an')];
    });
    const connection = {
      url: `${echoing.url}/canary0123456789abcdefgh?token=canary%2Bquery&v=2027-01-01`,
      auth: auth.client_id ? { ...auth, token_url: `${echoing.url}/token` } : auth,
      headers: {
        'X-Api-Key': 'canary-key',
        'X-Pin-Key': 'pin42',
        Cookie: 'id=canary-cookie',
        'X-Tenant': ordinary.tenant,
        Accept: ordinary.type,
      },
    };
    const echoed = await flow(system, {
      connection,
      methods: { a: post('/a', { writes: 'a' }) },
      steps: [step('a')],
    });
    const [{ output }] = (await echoed.run()).steps;
    expect(output).toEqual({
      path: '/***/a?token=***&v=2027-01-01',
      authorization: expect.stringMatching(/^(Bearer )?\*{3}$/),
      cookie: '***',
      pin: '***',
      '***': [ordinary],
    });
    expect(await echoed.data()).toMatchObject([{ attributes: output }]);
  });

  it('is settled by any answer', async () => {
    const answers = {
      nul: '{"a\\u0000":"\\u0000\\ud800","n":12345678901234567890.10}',
      text: 'plain \0 text',
      empty: '',
      large: JSON.stringify('x'.repeat(2 ** 20)),
      deep: '['.repeat(50_000) + ']'.repeat(50_000),
    };
    const methods = Object.fromEntries(
      Object.keys(answers).map((name) => [name, post(`/${name}`, { writes: name })]),
    );
    Object.assign(methods, {
      once: post('/large', { delivery: 'at_most_once' }),
      name: post('/text', { writes: '${{ output }}' }),
      strict: post('/', { inputs: { required: ['a'] } }),
    });
    const odd = await flow(system, {
      answer: ({ path }) => [200, {}, answers[path.slice(1)]],
      methods,
      steps: stepsOf(methods),
    });
    const run = await (await odd.start()).until('suspended');
    expect(outline(run).slice(3)).toEqual([
      'large failed output_too_large',
      'deep failed output_too_deep',
      'once uncertain output_too_large',
      'name failed invalid_record',
      'strict failed invalid_inputs',
    ]);
    expect(run.steps.slice(1, 3).map(({ output }) => output)).toEqual([answers.text, null]);
    expect(await rawRun(run)).toContain(answers.nul);
    expect((await system.http('GET', `/models/${odd.name}/data`)).text).toContain(answers.nul);
    expect(odd.paths()).toHaveLength(7);
  });
});

describe('a sql method', () => {
  const sql = (query, ...params) => ({ sql: { connection: '$name-db', query, params } });
  const withDatabase = (methods, steps = stepsOf(methods)) =>
    flow(system, {
      methods,
      steps,
      others: [{ kind: 'connection', name: '$name-db', type: 'postgres', url: system.env.database_url }],
    });

  it('passes values as parameters, and gives rows exactly', async () => {
    const text = "'; drop table x; --";
    const read = await withDatabase({
      given: sql(
        'select $1::text t, 2 = any($2) has, $3::jsonb none, $4::jsonb list, $5::jsonb map, $6::jsonb[] maps',
        '${{ inputs.text }}',
        [1, 2],
        [],
        ['a'],
        { a: [1] },
        [{ a: 1 }],
      ),
      exact: sql(
        `select 9007199254740993 i, 1.10 n, timestamptz '2027-01-02 03:04:05.678901+00' t, date '2027-01-02' d`,
      ),
    });
    const run = await read.run({ text });
    expect(run.steps[0].output).toEqual({
      rows: [{ t: text, has: true, none: [], list: ['a'], map: { a: [1] }, maps: [{ a: 1 }] }],
    });
    expect(await rawRun(run)).toContain(
      '{"i":9007199254740993,"n":1.10,"t":"2027-01-02T03:04:05.678901+00:00","d":"2027-01-02"}',
    );
  });

  it('commits only what succeeds', async () => {
    const table = system.name('table');
    await system.sql(`create table ${table} (id int primary key)`);
    const write = await withDatabase({
      add: sql(`insert into ${table} values (1)`),
      clash: sql(`insert into ${table} values (2), (2)`),
      typo: sql('selec $1', [1]),
      large: sql(`insert into ${table} select generate_series(3, 2000) returning repeat('x', 1000)`),
    });
    const run = await write.run();
    expect(outline(run)).toEqual([
      'add succeeded',
      'clash failed sql_failed',
      'typo failed sql_failed',
      'large failed output_too_large',
    ]);
    expect(await system.sql(`select * from ${table}`)).toEqual([{ id: 1 }]);
  });

  it('times out by how long it runs, not by how long it waits for a session', async () => {
    const slow = await withDatabase({ nap: sql('select pg_sleep($1)', '${{ inputs.n }}') }, [
      step('nap', {
        ...over([...range(270).map(() => 0.1), 60]),
        concurrency: 271,
        timeout: '1s',
        retry: { maxAttempts: 1 },
      }),
    ]);
    expect(outline(await slow.run())).toEqual([
      ...range(270).map(() => 'nap succeeded'),
      'nap failed timeout',
    ]);
  });
});

describe('data', () => {
  it('has a version for each write, and retention leaves the latest', async () => {
    const kept = await flow(system, {
      methods: {
        put: { ...echo, writes: [7, { name: 'twice', attributes: '${{ inputs.n * 2 }}' }] },
        read: {
          value:
            '[data.latest("$name", "7").version, data.version("$name", 7.0, 1).version, data.list("$name").map(r, r.name)]',
        },
      },
      steps: [step('put', over('range(30)')), step('read', { depends: ['put'] })],
    });
    const [, run] = [await kept.run(), await kept.run()];
    expect(run.steps.at(-1).output).toEqual([60, 1, ['7', 'twice']]);
    const page = await system.client.data(kept.name, { name: '7', limit: 40 });
    const versions = [...page.items, ...(await kept.data({ name: '7', after: page.next }))];
    expect(versions.map(({ version }) => version)).toEqual(range(60, 1).reverse());
    for (const after of ['twice', '9'.repeat(30)])
      await expect(kept.data({ name: '7', after })).rejects.toMatchObject({ code: 'invalid_request' });

    await expireAll();
    expect(await kept.data({ name: '7' })).toEqual([versions[0]]);
    expect((await system.client.runs(kept.name)).items).toEqual([]);
    await system.client.delete('workflows', kept.name);
    await system.client.delete('models', kept.name);
    await kept.setMethods({ echo });
    expect(await kept.data()).toEqual([]);
  });

  it('gives a version however its number is written', async () => {
    const read = 'json.decode("[1, 1.0, 1e0, 1e30]").map(n, data.version("$name", "a", n).?version)';
    const versioned = await flow(system, {
      methods: { put: { ...echo, writes: 'a' }, read: { value: read } },
      steps: [step('put'), step('read', { depends: ['put'] })],
    });
    expect((await versioned.run()).steps[1]).toMatchObject({ error: null, output: [1, 1, 1, null] });
  });

  it('is read whole by guards that together want more than one answer holds', async () => {
    const large = await flow(system, {
      methods: { put: { value: '1', writes: { name: 'large', attributes: '${{ inputs.text }}' } } },
      steps: [
        step('put'),
        step('read', {
          method: 'put',
          depends: ['put'],
          ...over('range(16)'),
          guard: 'data.latest("$name", "large").attributes',
        }),
      ],
    });
    expect(outline(await large.run({ text: 'x'.repeat(1e6) })).slice(1)).toEqual(
      range(16).map(() => 'read guarded'),
    );
  });

  it('retention keeps a nested run for as long as its parent', async () => {
    const outer = await flow(system, {
      methods: { a: post('/'), bad: { value: 'inputs.typo' } },
      steps: [
        { name: 'inner', task: { workflow: '$name-inner' } },
        { name: 'ask', task: { approval: {} } },
      ],
      others: [{ kind: 'workflow', name: '$name-inner', steps: [step('a'), step('bad')] }],
    });
    const run = await outer.start();
    await run.until({ status: 'suspended', steps: [{ status: 'failed' }, {}] });
    await expireAll();
    await run.resolve('ask', 'succeeded');
    await run.until('failed');
    await run.resume();
    expect(outer.paths()).toHaveLength(1);
  });
});

describe("a plugin's method", () => {
  const stock = (method, answer) =>
    flow(system, {
      answer,
      model: { type: 'stock', config: { connection: '$name' } },
      steps: [step(method, { retry: QUICKLY, inputs: { before: ['a', 1], after: ['b'] } })],
    });

  it.each([
    ['count', ['1', 'a'], 3],
    ['recount', [], 1],
  ])('%s has written %j while it runs and after it fails', async (method, early, version) => {
    const held = gate();
    const answers = [held.opened, 503, 200];
    const counted = await stock(method, () => answers.shift());
    const run = await counted.start();
    await counted.received(1);
    expect(names(await counted.data())).toEqual(early);
    held.open(422);
    expect((await run.ended()).steps).toMatchObject([
      { attempts: 1, error: { code: 'method_failed', message: 'It said 422.' } },
    ]);
    expect(names(await counted.data())).toEqual(early);

    expect((await run.resume()).steps).toMatchObject([{ attempts: 2, output: { written: 3 } }]);
    expect(await counted.data()).toMatchObject([
      { version },
      { version },
      { name: 'b', version: 1, run: run.id, step: method },
    ]);
  });

  it('is tried again if a write could not be committed, even one that it did not wait for', async () => {
    const allow = () => system.ownSql('alter table pawl.record_heads drop constraint if exists refusing');
    let calls = 0;
    const counted = await stock('count', async () => {
      if (++calls > 1) await allow();
      else
        await system.ownSql(
          `alter table pawl.record_heads add constraint refusing check (name <> 'b') not valid`,
        );
      return 200;
    });
    const run = await counted.run().finally(allow);
    expect([run.steps[0].attempts, names(await counted.data())]).toEqual([2, ['1', 'a', 'b']]);
  });
});

describe('the workflow ports', () => {
  it('start one run for each change, and tell of each run that ends', async () => {
    const inputs = { type: 'object', required: ['n'] };
    const chain = await flow(system, {
      inputs,
      methods: { a: { value: '[10, 20][inputs.n]' } },
      steps: [step('a')],
      others: [
        { kind: 'thread', name: '$name' },
        ...[
          [
            '$name',
            { port: 'thread', config: { thread: '$name' } },
            { port: 'workflow', config: { workflow: '$name' } },
          ],
          [
            '$name-ends',
            { port: 'workflow.runs', config: { workflow: '$name' } },
            { port: 'http', config: { connection: '$name', path: '/' } },
          ],
        ].map(([name, source, sink]) => ({ kind: 'sync', name, source, sink })),
      ],
    });
    await system.client.append(chain.name, [{ data: { n: 1 } }, { data: { n: 2 } }, { data: {} }]);
    await chain.received(2);
    await system.drained(chain.name, 1);
    expect(await system.ledger(chain.name)).toMatchObject([{ error: { code: 'invalid_inputs' } }]);
    const [good, bad] = chain.endpoint.accepted.sort((a, b) => a.inputs.n - b.inputs.n);
    expect(good).toMatchObject({
      workflow: chain.name,
      status: 'succeeded',
      error: null,
      steps: { a: { output: 20 } },
    });
    expect(bad).toMatchObject({ status: 'failed', error: { step: 'a', code: 'expression_failed' } });

    await system.command(`${chain.name}-ends`, 'pause');
    await chain.setMethods({ a: { value: '0' } });
    await new RunHandle(system, bad.id).resume();
    await chain.setMethods({ a: echo });
    await chain.setSteps([step('a', { forEach: { item: 'n', in: 'range(5)' } })]);
    await chain.run({ n: 0, text: 'x'.repeat(1e6) });
    await expireAll();
    await system.command(`${chain.name}-ends`, 'resume');
    await chain.received(4);
    expect(
      chain.endpoint.accepted.slice(2).sort((a, b) => a.started_at.localeCompare(b.started_at)),
    ).toMatchObject([
      { id: bad.id, status: 'succeeded' },
      { inputs: { n: 0 }, steps: { a: expect.not.objectContaining({ output: expect.anything() }) } },
    ]);
    await system.client.deleteAutomation(`${chain.name}-ends`, chain.name);
  });

  it('run a workflow on a schedule, where its guard keeps it from acting twice', async () => {
    const sink = { port: 'workflow', config: { workflow: '$name' } };
    const timed = await flow(system, {
      methods: { a: post('/', { writes: 'done' }) },
      steps: [step('a', { guard: 'data.latest("$name", "done")' })],
      others: [
        {
          kind: 'sync',
          name: '$name',
          schedules: [{ name: 'often', interval: '1s', payload: { a: 1 } }],
          sink,
        },
      ],
    });
    await expect
      .poll(async () => (await system.client.runs(timed.name, { status: 'succeeded' })).items.length)
      .toBeGreaterThan(1);
    const other = await newTeam(system, 'other', { operator: true });
    const stored = await system.client.get('automations', timed.name);
    const documents = [
      { kind: 'workflow', name: 'theirs', steps: [{ name: 'a', task: { approval: {} } }] },
      { ...stored, sink: { ...sink, config: { workflow: 'theirs' } } },
    ];
    await expect(other.client.apply(documents)).rejects.toMatchObject({ code: 'authority_required' });
    await system.client.deleteAutomation(timed.name, timed.name);
    expect(timed.endpoint.accepted).toMatchObject([{ schedule: 'often', a: 1 }]);
  });

  it('show a team only the runs that it may read', async () => {
    const team = await newTeam(system);
    const { name, run } = await flow(system, { methods: { echo }, steps: [step('echo')] });
    const { id } = await run();
    const samples = async () =>
      (await team.client.samples({ source: 'workflow.runs', config: {}, limit: 10 })).samples;
    expect(await samples()).toEqual([]);
    await system.client.grant('workflows', name, team.name, 'read');
    expect(await samples()).toMatchObject([{ id }]);
  });
});

describe('transform.call', () => {
  const map = { id: 'payload.id', v: 'result.v' };
  const retry = { base: '10ms', cap: '20ms' };
  const events = (...ids) => ids.map((id) => ({ key: id, data: { id } }));
  async function lookUp(answer, rest = {}) {
    const model = await flow(system, { answer, methods: { get: post('/', rest), other: echo } });
    return { ...model, transform: { call: { model: model.name, method: 'get' }, map } };
  }

  it('is made once for a delivery, however often and by whichever worker that is retried', async () => {
    let [v, status] = [0, 500];
    const model = await lookUp(() => json({ v: ++v }), { writes: '${{ inputs.id }}' });
    const destination = await startEndpoint(() => status);
    const sync = await webhookSync(system, destination, { transform: model.transform, retry });
    await sync.emit(events(1));
    await expect.poll(() => destination.requests.length).toBeGreaterThan(1);
    await system.workers[0].end('SIGTERM');
    status = 422;
    await system.revive();
    await sync.drained(1);
    status = 200;
    await sync.command('replay');
    await sync.drained();
    expect(new Set(destination.requests.map(({ raw }) => raw))).toEqual(new Set(['{"id":1,"v":1}']));
    expect(await model.data()).toMatchObject([{ name: '1', version: 1, run: null }]);
    await sync.emit(events(1));
    await expect.poll(() => destination.accepted.at(-1)).toEqual({ id: 1, v: 2 });
  });

  it('that is slow holds only its own record, whose changes stay in order', async () => {
    const held = gate();
    const model = await lookUp(({ body }) => (body.v === 'slow' ? held.opened : json(body)));
    const destination = await startEndpoint();
    const sync = await webhookSync(system, destination, { transform: model.transform });
    const change = (id, v) => ({ key: id, data: { id, v } });
    await sync.emit([change(1, 'slow'), change(1, 'later'), change(2, 'other')]);
    await sync.until({ delivered: 1, ledger: { waiting: 2 } });
    held.open(json({ v: 'slow' }));
    await sync.drained();
    expect(destination.accepted.map(({ v }) => v)).toEqual(['other', 'slow', 'later']);
    expect(model.paths()).toHaveLength(3);
  });

  it('that fails is retried or dead like a write, for its item alone', async () => {
    const statuses = { 1: [503, 'drop', [429, { 'retry-after': '0' }]], 2: [404] };
    const model = await lookUp(
      ({ body }) => statuses[body.id]?.shift() ?? json(body.id === 3 ? {} : { v: body.id }),
    );
    const sync = await tableSync(system, {
      transform: { ...model.transform, filter: 'payload.id != 4' },
      retry,
    });
    await sync.emit(events(...range(300)));
    await sync.drained(2);
    const codes = (await sync.ledger()).map(({ item_key, error }) => `${item_key} ${error.code}`);
    expect(codes.sort()).toEqual(['2 http_404', '3 expression_failed']);
    expect(await sync.rows()).toEqual([0, 1, ...range(295, 5)].map((id) => ({ id, v: id })));
    expect(model.paths()).toHaveLength(302);
  });

  it('takes no method that is at most once', async () => {
    const { transform } = await lookUp(() => 200, { delivery: 'at_most_once' });
    await expect(tableSync(system, { transform })).rejects.toMatchObject({
      extras: { errors: [{ code: 'method_not_repeatable', path: ['transform', 'call', 'method'] }] },
    });
  });

  it('runs in a preview only when asked, and is changed only by the subject', async () => {
    const model = await lookUp(() => json({ v: 5 }), { writes: 'seen' });
    const sync = await tableSync(system, { transform: model.transform });
    const preview = async (call) =>
      (await system.client.preview({ document: sync.document, samples: [{ id: 1 }], call })).results;
    expect([await preview(false), model.paths()]).toMatchObject([[{ error: { code: 'call_not_run' } }], []]);
    expect([await preview(true), await model.data()]).toMatchObject([[{ output: { id: 1, v: 5 } }], []]);

    const other = await newTeam(system, 'other', { operator: true });
    const change = (transform) =>
      other.http('POST', '/apply', { documents: [{ ...sync.document, transform }] });
    for (const transform of [{ map, call: { model: model.name, method: 'other' } }, {}]) {
      expect((await change(transform)).body).toMatchObject({
        code: 'authority_required',
        detail: expect.stringContaining('transform.call'),
      });
    }
    expect((await change({ ...model.transform, filter: 'true' })).status).toBe(200);
  });
});

it('the manual works as written', async () => {
  const documents = ['models', 'workflows', 'plugins'].flatMap((page) => blocks(`docs/${page}.md`, 'yaml'));
  const campus = await startEndpoint(({ body }) =>
    body?.student === 'nobody' ? 422 : json({ card: 1, enrolled: true }),
  );
  await system.sql(`create table seats as select 'autumn' as term, null::text as student`);
  writeFileSync(join(system.dir, 'manual.yaml'), documents.join('---\n'));
  const { api_url: PAWL_URL, token: PAWL_TOKEN, database_url: CAMPUS_DATABASE_URL } = system.env;
  const script = `set -e; pawl() { node "$CLI" "$@"; }; pawl apply -f manual.yaml\n${blocks('docs/workflows.md', 'sh')[0]}`;
  const env = { CLI, PAWL_URL, PAWL_TOKEN, CAMPUS_DATABASE_URL, CAMPUS_URL: campus.url };
  const result = await execute('bash', ['-c', script], system.dir, env);
  expect(result).toMatchObject({ failed: false, output: expect.stringContaining('"enrolled":3') });
  expect(campus.accepted.map(({ student }) => student).sort((a, b) => a.localeCompare(b))).toEqual([
    'ada',
    'alan',
    'grace',
  ]);

  const guards = [
    ...readFileSync(join(ROOT, 'docs/workflows.md'), 'utf8')
      .split('Done means')[1]
      .split('\n\n')[0]
      .matchAll(/`(.*)`/g),
  ].map(([, guard]) => guard);
  const call = (modelName, method, guard?) => ({ name: system.name(), guard, task: { modelName, method } });
  const steps = [
    call('campus', 'seats'),
    call('hall', 'assign'),
    ...guards.map((guard) => call('campus', 'seats', guard)),
  ];
  const { start, run } = await flow(system, { methods: { echo }, steps });
  expect((await run({ term: 'autumn', students: ['ada'], skipReport: true })).steps).toMatchObject([
    { output: { rows: [{ free: 1 }] } },
    { output: { seated: 1 } },
    ...range(5).map(() => ({ reason: 'guarded' })),
  ]);

  const asking = await start({ term: 'spring', students: ['nobody'] }, 'approved-start');
  await asking.until({ steps: [{ prompt: 'Enrol 1 students?' }, {}] });
  await asking.resolve('ask', 'succeeded');
  await expect.poll(() => campus.accepted.at(-1)?.text).toContain('1 of 1 iterations failed');
  await system.command('weekly-start', 'run_now', { drive: 'monday' });
  await expect
    .poll(async () => (await system.client.runs('start-term', { status: 'succeeded' })).items.length)
    .toBeGreaterThan(2);
});

it("counts each try of a guard's method that never answers", async () => {
  const asking = await flow(system, {
    answer: () => 503,
    methods: { ask: post('/ask'), echo },
    steps: [step('echo', { guard: 'model.method("$name", "ask")', retry: QUICKLY })],
  });
  const error = { message: expect.stringContaining('after 3 attempts') };
  expect((await asking.run()).steps).toMatchObject([{ status: 'failed', attempts: 3, error }]);
  expect(asking.paths()).toHaveLength(3);
});
