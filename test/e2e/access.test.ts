import { randomUUID } from 'node:crypto';
import { beforeAll, describe, expect, it } from 'vitest';
import { useSystem } from '../support/system.js';
import { Caller, natsClient, newTeam, operatorOf, syncDocument, teamSync } from '../support/teams.js';

const system = useSystem();
const operator = () => operatorOf(system);
const refused = (status, code) => ({ status, body: { status, code } });
const names = async (team, collection) => (await team.client.listAll(collection)).map(({ name }) => name);
const connection = (name) => ({ kind: 'connection', name, type: 'postgres', url: system.env.database_url });

const modelOf = (name, value = 1) => ({ kind: 'model', name, methods: { get: { value } } });
const workflowOf = (name, task = { approval: {} }) => ({
  kind: 'workflow',
  name,
  steps: [{ name: 'ask', task }],
});

const ROLES = ['nobody', 'stranger', 'read', 'write', 'admin', 'operator'];
const [OK, NO_TOKEN, FORBIDDEN, HIDDEN] = ['200', '401 unauthenticated', '403 forbidden', '404 not_found'];
/** For each rule, the answers in the order of the roles. */
const ANSWERS = {
  open: [OK, OK, OK, OK, OK, OK],
  token: [NO_TOKEN, OK, OK, OK, OK, OK],
  // No token stands in for a sender's signature.
  signature: ROLES.map(() => '401 invalid_signature'),
  read: [NO_TOKEN, HIDDEN, OK, OK, OK, OK],
  write: [NO_TOKEN, HIDDEN, FORBIDDEN, OK, OK, OK],
  admin: [NO_TOKEN, HIDDEN, FORBIDDEN, FORBIDDEN, OK, OK],
  operator: [NO_TOKEN, FORBIDDEN, FORBIDDEN, FORBIDDEN, FORBIDDEN, OK],
  'operator, if visible': [NO_TOKEN, HIDDEN, FORBIDDEN, FORBIDDEN, FORBIDDEN, OK],
  'operator, or hidden': [NO_TOKEN, HIDDEN, HIDDEN, HIDDEN, HIDDEN, OK],
  // A document that names something hidden is as wrong as one that names something missing.
  'use in a document': [NO_TOKEN, '422 invalid_document', FORBIDDEN, OK, OK, OK],
};

describe('each role', () => {
  const callers = {};
  let owner;
  let changes = 0;

  /** `shop` is an automation with its thread and connection. `spare` is a thread and a connection that nothing uses. Both also name a workflow and a model. */
  async function restore() {
    await teamSync(system, owner, 'shop');
    await system.client.apply([connection('spare')]);
    await owner.client.apply([{ kind: 'thread', name: 'spare' }]);
    await owner.client.apply(['shop', 'spare'].flatMap((name) => [modelOf(name), workflowOf(name)]));
    const targets = [
      'workflows/shop',
      'models/shop',
      'workflows/spare',
      'models/spare',
      'automations/shop',
      'threads/shop',
      'connections/shop',
      'threads/spare',
      'connections/spare',
    ];
    await Promise.all(
      targets.flatMap((target) =>
        ['read', 'write', 'admin'].map((level) =>
          system.client.grant(...target.split('/'), callers[level].name, level),
        ),
      ),
    );
  }

  beforeAll(async () => {
    owner = await newTeam(system, 'owner');
    await system.client.createPrincipal('guest');
    callers.nobody = new Caller(system, 'nobody');
    for (const role of ROLES.slice(1))
      callers[role] = await newTeam(system, role, { operator: role === 'operator' });
    await restore();
    await owner.command('shop', 'resume', {}, 'known');
  });

  async function everything() {
    const tables = ['principals', 'tokens', 'grants', 'resources', 'automations', 'commands'];
    const digests = tables.map(
      (table) => `(select md5(string_agg(t::text, '' order by t::text)) from pawl.${table} t) as ${table}`,
    );
    const { state } = await system.bus.manager.streams.info('PAWL_THREAD_shop');
    const asked = `(select count(*) from pawl.run_events where events like '%"principal":%') as asked`;
    return [await system.ownSql(`select ${digests.join()}, ${asked}`), state.last_seq];
  }

  /** Every role's answer. A refused request must also have changed nothing. */
  async function answersTo(prepare, isRemoval) {
    const answers = [];
    for (const role of ROLES) {
      const send = await prepare(callers[role]);
      const before = await everything();
      const { status, body } = await send();
      answers.push(status < 300 ? `${status}` : `${status} ${body.code}`);
      if (status >= 300) expect(await everything(), `what ${role} was refused`).toEqual(before);
      else if (isRemoval) await restore();
    }
    return answers;
  }

  async function runThatIs(status) {
    const { id } = await owner.client.startRun('shop');
    const until = (each) => expect.poll(() => owner.client.run(id)).toMatchObject({ status: each });
    await until('suspended');
    if (status === 'failed') await owner.client.resolveStep(id, 'ask', { outcome: 'failed' });
    await until(status);
    return id;
  }

  const changedSync = () => ({ ...syncDocument('shop'), retry: { max_attempts: ++changes } });
  const ownSync = () =>
    syncDocument(system.name('own'), { thread: 'shop', connection: 'shop', table: 'shop' });
  const applying =
    (document, dry_run = false) =>
    () => ({ documents: [document()], dry_run });

  const ROUTES = [
    ['GET /openapi.json', 'open'],
    ['GET /documents.schema.json', 'token'],
    ['GET /catalog', 'token'],
    ['GET /health', 'token'],
    ['GET /services', 'token'],
    ['GET /overview', 'token'],
    ['GET /status', 'token'],
    ['GET /me', 'token'],
    ...['automations', 'threads', 'connections', 'workflows', 'models'].flatMap((collection) => [
      [`GET /${collection}`, 'token'],
      [`GET /${collection}/shop`, 'read'],
      [`GET /${collection}/shop/access`, 'read'],
      [`GET /${collection}/shop/grants`, 'admin'],
      [`PUT /${collection}/shop/grants/guest`, 'admin', () => ({ level: 'read' })],
      [`DELETE /${collection}/shop/grants/guest`, 'admin'],
    ]),
    ['GET /automations/shop/status', 'read'],
    ['GET /automations/shop/ledger', 'read'],
    ['GET /automations/shop/ledger/causes', 'read'],
    ['GET /automations/shop/activity', 'read'],
    ['GET /automations/shop/commands', 'read'],
    ['GET /automations/shop/commands/known', 'read'],
    ['POST /automations/shop/commands', 'write', () => ({ command: 'resume' })],
    ['GET /threads/shop/events', 'read'],
    ['POST /threads/shop/events', 'write', () => ({ data: { id: 1 } })],
    ['POST /hooks/shop', 'signature', () => ({ id: 1 })],
    ['POST /automations/source-samples', 'read', () => ({ source: 'thread', config: { thread: 'shop' } })],
    ['POST /automations/preview', 'use in a document', () => ({ document: ownSync() })],
    ['POST /apply (a new thread)', 'token', applying(() => ({ kind: 'thread', name: system.name() }))],
    [
      'POST /apply (a changed thread)',
      'write',
      applying(() => ({ kind: 'thread', name: 'shop', dedupe_window: `${++changes}m` })),
    ],
    ['POST /apply (a new sync)', 'use in a document', applying(ownSync, true)],
    ['POST /apply (a changed sync)', 'write', applying(changedSync)],
    ['POST /apply (a dry run)', 'write', applying(changedSync, true)],
    ['POST /apply (a new connection)', 'operator', applying(() => connection(system.name()))],
    [
      'POST /apply (a changed connection)',
      'operator',
      applying(() => ({ ...connection('spare'), url: `${system.env.database_url}_other` })),
    ],
    ['POST /apply (a changed model)', 'write', applying(() => modelOf('shop', ++changes))],
    [
      'POST /apply (a changed workflow)',
      'write',
      applying(() => workflowOf('shop', { approval: { prompt: `${++changes}?` } })),
    ],
    ...[{ modelName: 'shop', method: 'get' }, { workflow: 'shop' }].map((task) => [
      `POST /apply (a new workflow with a ${Object.keys(task)[0]})`,
      'use in a document',
      applying(() => workflowOf(system.name(), task)),
    ]),
    ['GET /models/shop/data', 'read'],
    ['GET /workflows/shop/runs', 'read'],
    ['POST /workflows/shop/runs', 'write', () => ({})],
    ['POST /workflows/shop/runs (a dry run)', 'write', () => ({ dry_run: true })],
    ['GET /runs', 'token'],
    ['GET /runs/:suspended', 'read'],
    ['GET /runs/:suspended/events', 'read'],
    ['POST /runs/:suspended/cancel', 'write'],
    ['POST /runs/:suspended/steps/ask/resolve', 'write', () => ({ outcome: 'succeeded' })],
    ['POST /runs/:failed/resume', 'write'],
    ['DELETE /workflows/spare', 'admin'],
    ['DELETE /models/spare', 'admin'],
    ['DELETE /automations/shop', 'admin'],
    ['DELETE /threads/spare', 'admin'],
    ['DELETE /connections/spare', 'operator, if visible'],
    ['GET /principals', 'token'],
    ['POST /principals', 'operator', () => ({ name: system.name('team') })],
    ['GET /principals/guest/tokens', 'operator, or hidden'],
    ['POST /principals/guest/tokens', 'operator, or hidden'],
    ['DELETE /principals/guest/tokens/:id', 'operator, or hidden'],
    ['DELETE /principals/guest/tokens', 'operator, or hidden'],
  ];

  it.each(ROUTES)('at %s meets the rule: %s', async (route, rule, body = () => undefined) => {
    const [method, path] = route.split(' ');
    const prepare = async (caller) => {
      const id = path.includes(':id') && (await system.client.createToken('guest')).token_id;
      const [, status] = /^\/runs\/:(\w+)/.exec(path) ?? [];
      const run = status && (await runThatIs(status));
      return () => caller.http(method, path.replace(/:\w+/, run ?? id), body());
    };
    expect(await answersTo(prepare, /^DELETE \/\w+\/\w+$/.test(route))).toEqual(ANSWERS[rule]);
  });

  const COMMANDS = [
    ['install', 'write', () => system.client.get('automations', 'shop')],
    ['reconfigure', 'write', changedSync],
    ['pause', 'write'],
    ['resume', 'write'],
    ['run_now', 'write'],
    ['resync', 'write'],
    ['replay', 'write'],
    ['discard', 'write', () => ({ keys: ['1'] })],
    [
      'set_execution_identity',
      'admin',
      async ({ name }) => ({
        principal: name,
        expected_identity_generation: (await system.status('shop')).identity_generation,
      }),
    ],
    ['delete', 'admin'],
  ];

  describe.each(['HTTP', 'NATS'])('over %s', (way) => {
    it.each(COMMANDS)('sending %s meets the rule: %s', async (command, rule, inputOf) => {
      const nats = await natsClient(system);
      const prepare = async (caller) => {
        const input = await inputOf?.(caller);
        return () =>
          way === 'HTTP'
            ? caller.command('shop', command, input)
            : caller.publish(nats, { automation: 'shop', command, input, request_id: randomUUID() });
      };
      expect(await answersTo(prepare, command === 'delete')).toEqual(ANSWERS[rule]);
    });
  });

  it('has been tried on every published route and control', async () => {
    const { paths } = (await operator().http('GET', '/openapi.json')).body;
    const published = Object.entries(paths)
      .filter(([path]) => !path.startsWith('/health/'))
      .flatMap(([path, methods]) =>
        Object.keys(methods)
          .filter((method) => method !== 'parameters')
          .map((method) => `${method.toUpperCase()} ${path.replace('/api/v1', '')}`),
      );
    const isTried = (route) =>
      ROUTES.some(([tried]) => new RegExp(`^${route.replaceAll(/{\w+}/g, '[^/]+')}( |$)`).test(tried));
    expect(published).toContain('POST /apply');
    expect(published.filter((route) => !isTried(route))).toEqual([]);
    const { controls } = (await system.client.catalog()).kinds.find(({ name }) => name === 'sync');
    expect(COMMANDS.slice(2).map(([name, level]) => ({ name, level }))).toMatchObject(
      controls.map(({ name, level }) => ({ name, level })),
    );
  });

  it('that is a stranger gets the same answer for what is hidden and what is missing', async () => {
    const routes = ROUTES.filter(([route]) => route.includes('/shop'));
    for (const [route, , body] of routes) {
      const [method, path] = route.split(' ');
      const hidden = await callers.stranger.http(method, path, body?.());
      const missing = await callers.stranger.http(method, path.replace('shop', 'void'), body?.());
      expect(JSON.stringify(hidden).replaceAll('shop', 'void'), route).toBe(JSON.stringify(missing));
    }
  });
});

describe('a missing id or filter', () => {
  it('matches no automation, command or principal', async () => {
    const team = await newTeam(system);
    const { name } = await teamSync(system, team);
    const nats = await natsClient(system);
    for (const automation of [undefined, null, '', '*', '>', '%', `${name}\0`, [name], {}]) {
      const { status } = await operator().publish(nats, { automation, command: 'delete' });
      expect([400, 404], JSON.stringify(automation)).toContain(status);
    }
    for (const id of ['', 'undefined', 'null', '%25', '*', '%00']) {
      for (const [method, path] of [
        ['DELETE', `/automations/${id}`],
        ['DELETE', `/threads/${id}`],
        ['GET', `/automations/${id}/status`],
        ['GET', `/automations/${name}/commands/${id}`],
        ['DELETE', `/connections/${name}/grants/${id}`],
        ['DELETE', `/connections/${id}/grants/${team.name}`],
        ['DELETE', `/principals/${id}/tokens`],
        ['DELETE', `/principals/${team.name}/tokens/${id}`],
      ]) {
        expect.soft((await operator().http(method, path)).status, `${method} ${path}`).toBe(404);
      }
    }
    expect(await team.client.status(name)).toMatchObject({ generation: 1 });
    expect(await names(team, 'connections')).toEqual([name]);
  });

  it("matches no ledger row, and a key or request id matches none of another automation's", async () => {
    const team = await newTeam(system);
    const [own, other] = [await teamSync(system, team), await teamSync(system, await newTeam(system))];
    await Promise.all([own.emit(-1), other.emit(-1, -2)]);
    await Promise.all([system.drained(own.name, 1), system.drained(other.name, 2)]);
    await system.command(other.name, 'resume', {}, 'theirs');

    for (const key of ['', '%', '-2'])
      expect((await team.client.ledger(own.name, { key })).items).toEqual([]);
    for (const input of [{}, { keys: [] }, { keys: null }, { keys: [null] }])
      expect(await team.command(own.name, 'discard', input)).toMatchObject(refused(400, 'invalid_input'));
    expect(await team.command(own.name, 'replay', { keys: null })).toMatchObject({ status: 400 });
    expect((await team.command(own.name, 'discard', { keys: ['-1', '-2'] })).body.outcome).toEqual({
      discarded: 1,
    });
    expect((await team.command(own.name, 'replay')).body.outcome).toEqual({ replayed: 0 });
    expect(await team.http('GET', `/automations/${own.name}/commands/theirs`)).toMatchObject({ status: 404 });
    expect(await system.ledger(other.name)).toMatchObject([1, 2].map(() => ({ state: 'dead', attempts: 1 })));
  });
});

describe('what a caller may not read', () => {
  it('is in no list, page or health issue', async () => {
    const [billing, support] = [await newTeam(system, 'billing'), await newTeam(system, 'support')];
    const syncs = [];
    for (const team of [billing, support, billing]) syncs.push(await teamSync(system, team));
    for (const sync of syncs) await sync.emit(-1);
    for (const { name } of syncs) await system.drained(name, 1);
    const [first, theirs, last] = syncs.map(({ name }) => name);
    const own = [first, last].sort((a, b) => a.localeCompare(b));

    for (const collection of ['automations', 'threads', 'connections']) {
      const page = await billing.client.list(collection, { limit: 1 });
      expect(page).toMatchObject({ items: [{ name: own[0] }], next: own[0] });
      const rest = await billing.client.list(collection, { limit: 1, after: page.next });
      expect(rest).toMatchObject({ items: [{ name: own[1] }], next: null });
    }
    expect((await billing.client.principals()).items).toEqual([{ name: billing.name, operator: false }]);
    const ailing = async (team) => (await team.client.health()).issues.map(({ automation }) => automation);
    expect(await ailing(support)).toEqual([theirs]);
    expect(await ailing(operator())).toEqual(expect.arrayContaining([first, theirs, last]));
    expect(await (await newTeam(system)).client.health()).toEqual({ healthy: true, issues: [] });
  });

  it('is in no suggestion or error', async () => {
    const [payroll, support] = [await newTeam(system, 'payroll'), await newTeam(system, 'support')];
    await teamSync(system, payroll, 'salaries');
    const own = await teamSync(system, support);
    const misspelt = syncDocument('guess', { thread: 'salarie', connection: 'salarie', table: 'salarie' });
    const told = async (team, ...request) => JSON.stringify((await team.http(...request)).body);
    for (const request of [
      ['POST', '/apply', { documents: [misspelt] }],
      ['POST', '/automations/preview', { document: misspelt }],
      ['POST', '/automations/guess/commands', { command: 'install', input: misspelt }],
    ]) {
      expect(await told(payroll, ...request)).toContain('salaries');
      expect(await told(support, ...request)).not.toContain('salaries');
    }

    await support.client.grant('threads', own.name, payroll.name, 'read');
    await payroll.client.apply([syncDocument('salaries', { thread: own.name })]);
    expect(await told(operator(), 'DELETE', `/threads/${own.name}`)).toContain('salaries');
    const inUse = await told(support, 'DELETE', `/threads/${own.name}`);
    expect(inUse).toContain('in_use');
    expect(inUse).not.toContain('salaries');
  });

  it('cannot be reached by declaring its name beside a document', async () => {
    const [payroll, support] = [await newTeam(system, 'payroll'), await newTeam(system, 'support')];
    const [theirs, own] = [await teamSync(system, payroll), await teamSync(system, support)];
    await theirs.emit(424_242);
    const thread = { kind: 'thread', name: theirs.name };
    const document = syncDocument(own.name, { thread: theirs.name });
    const preview = await support.http('POST', '/automations/preview', { document, with: [thread] });
    expect(preview).toMatchObject(refused(422, 'invalid_document'));
    const applied = await support.http('POST', '/apply', { documents: [thread, document] });
    expect(applied).toMatchObject(refused(404, 'not_found'));
    expect(await system.client.get('automations', own.name)).toEqual(own.document);
  });

  it('includes all that a name held before its new owner', async () => {
    const [former, auditor, next] = [await newTeam(system), await newTeam(system), await newTeam(system)];
    const sync = await teamSync(system, former);
    const { name } = sync;
    await sync.share(auditor, 'read');
    await sync.emit(-1);
    await system.drained(name, 1);
    await former.command(name, 'pause', {}, 'first');
    await former.client.deleteAutomation(name, 'last');
    await former.client.delete('threads', name);

    await teamSync(system, next, name);
    expect((await next.client.history(name)).items).toMatchObject([
      { command: 'install', principal: next.name },
    ]);
    expect(await next.http('GET', `/automations/${name}/commands/last`)).toMatchObject({ status: 404 });
    expect(await system.drained(name)).toMatchObject({ subject: next.name, delivered: 0 });
    expect(await next.client.grants('automations', name)).toMatchObject({ owner: next.name, items: [] });
    expect(
      (await next.client.samples({ source: 'thread', config: { thread: name }, limit: 5 })).samples,
    ).toEqual([]);
    expect(await next.command(name, 'pause', {}, 'first')).toMatchObject({ status: 200 });
    expect(await system.status(name)).toMatchObject({ phase: 'paused' });
    for (const team of [former, auditor]) {
      expect([await names(team, 'automations'), await names(team, 'threads')]).toEqual([[], []]);
      expect(await team.command(name, 'resume', {}, 'new')).toMatchObject(refused(404, 'not_found'));
    }
    expect(await auditor.command(name, 'pause', {}, 'first')).toMatchObject(refused(404, 'not_found'));
    // A sender still gets the outcome of its own request, which is not applied again.
    await next.command(name, 'resume', {}, 'resumed');
    expect(await former.command(name, 'pause', {}, 'first')).toMatchObject({ body: { generation: 2 } });
    expect(await system.status(name)).toMatchObject({ phase: 'active' });
  });
});

describe('a token', () => {
  it('is added and revoked by its principal, and stops working at once on both ways in', async () => {
    const team = await newTeam(system);
    const { name } = await teamSync(system, team);
    const nats = await natsClient(system);
    const added = await team.client.createToken(team.name);
    const second = new Caller(system, team.name, added.token);
    const statuses = async (caller) => [
      (await caller.command(name, 'resume')).status,
      (await caller.publish(nats, { automation: name, command: 'resume' })).status,
    ];
    expect(await statuses(second)).toEqual([200, 200]);
    expect(await team.client.revokeToken(team.name, added.token_id)).toEqual({ revoked: 1 });
    expect([await statuses(second), await statuses(team)]).toEqual([
      [401, 401],
      [200, 200],
    ]);

    const listed = await team.client.tokens(team.name);
    expect(listed.items).toMatchObject([
      { revoked_at: null },
      { token_id: added.token_id, revoked_at: expect.any(String) },
    ]);
    const kept = JSON.stringify([listed, await system.ownSql('select * from pawl.tokens'), system.output]);
    for (const { token } of [team, second]) expect(kept).not.toContain(token);
    expect(await system.client.revokeAllTokens(team.name)).toEqual({ revoked: 1 });
    expect(await statuses(team)).toEqual([401, 401]);
  });

  it("of another principal cannot be revoked under one's own name", async () => {
    const [team, other] = [await newTeam(system), await newTeam(system)];
    const [{ token_id }] = (await other.client.tokens(other.name)).items;
    expect(await team.http('DELETE', `/principals/${team.name}/tokens/${token_id}`)).toMatchObject({
      status: 404,
    });
    expect(await other.http('GET', '/catalog')).toMatchObject({ status: 200 });
  });

  it('is not issued for a name that is taken', async () => {
    const team = await newTeam(system);
    const again = await operator().http('POST', '/principals', { name: team.name, operator: true });
    expect(again).toMatchObject(refused(409, 'already_exists'));
    expect((await team.client.principals()).items).toEqual([{ name: team.name, operator: false }]);
  });

  it('that is the last of any operator cannot be revoked', async () => {
    const { items } = await system.client.principals({ limit: 1000 });
    for (const { name } of items.filter((each) => each.operator && each.name !== 'operator'))
      await system.client.revokeAllTokens(name);
    expect(await operator().http('DELETE', '/principals/operator/tokens')).toMatchObject(
      refused(409, 'last_operator'),
    );
    expect(await operator().http('GET', '/catalog')).toMatchObject({ status: 200 });
  });
});

describe('a connection', () => {
  it('delivers for a team once it is granted write', async () => {
    const team = await newTeam(system);
    const name = system.name('orders');
    await system.sql(`create table ${name} (id int primary key)`);
    await system.client.apply([connection(name)]);
    const apply = () =>
      team.http('POST', '/apply', { documents: [{ kind: 'thread', name }, syncDocument(name)] });
    expect((await apply()).body.errors).toMatchObject([
      { code: 'reference_missing', path: ['sink', 'config', 'connection'] },
    ]);
    await system.client.grant('connections', name, team.name, 'read');
    expect(await apply()).toMatchObject(refused(403, 'forbidden'));
    expect(await names(team, 'threads')).toEqual([]);

    await system.client.grant('connections', name, team.name, 'write');
    expect(await apply()).toMatchObject({ status: 200 });
    await team.client.append(name, [{ data: { id: 1 } }]);
    await system.until(name, { subject: team.name, delivered: 1 });
  });

  it('cannot be declared by a team inside a preview or a command', async () => {
    const team = await newTeam(system);
    const { name } = await teamSync(system, team);
    const document = syncDocument(name, { connection: 'unsaved' });
    const preview = { document, with: [connection('unsaved')], samples: [{ id: 1 }] };
    expect(await operator().http('POST', '/automations/preview', preview)).toMatchObject({ status: 200 });
    expect(await team.http('POST', '/automations/preview', preview)).toMatchObject({ status: 422 });
    expect(await team.command('unsaved', 'install', connection('unsaved'))).toMatchObject({ status: 400 });
    expect(await names(operator(), 'connections')).not.toContain('unsaved');
  });
});

it("a deleted name's request ids do not stand in the way of its next owner's install", async () => {
  const [former, next] = [await newTeam(system), await newTeam(system)];
  const { name, document, share } = await teamSync(system, former);
  await share(next, null);
  await former.client.deleteAutomation(name, 'setup');
  expect(await next.command(name, 'install', document, 'setup')).toMatchObject({ status: 200 });
});

it('a repeated delete does not take the automation that has since been made under the same name', async () => {
  const owner = await newTeam(system);
  const { name, document } = await teamSync(system, owner);
  const first = await system.client.deleteAutomation(name, 'gone');
  await owner.client.apply([document]);
  expect(await system.client.deleteAutomation(name, 'gone')).toEqual(first);
  expect(await system.status(name)).toMatchObject({ generation: 1 });
});

it.each([{ nats: true }, { retention: '1s' }])('a producer cannot set %j on a thread', async (change) => {
  const [producer, name] = [await newTeam(system), system.name('thread')];
  await system.client.apply([{ kind: 'thread', name }]);
  await system.client.grant('threads', name, producer.name, 'write');
  await expect(producer.client.apply([{ kind: 'thread', name, ...change }])).rejects.toMatchObject({
    status: 403,
  });
});
