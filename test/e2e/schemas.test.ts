import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import * as fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { parseDuration } from '#documents/domain/duration';
import { isName } from '#documents/domain/schema';
import { startEndpoint } from '../support/endpoint.js';
import { run } from '../support/plugins/project.js';
import { CARELESS, EXAMPLE, ROOT, usePlugins } from '../support/plugins/use-plugins.js';
import { signers } from '../support/signers.js';
import { useSystem } from '../support/system.js';

usePlugins(EXAMPLE, CARELESS);
const system = useSystem();

describe('the OpenAPI document', () => {
  let api;
  let operations;
  let ajv;

  /** The document leaves answers open to new fields. Closed, they show a field that it does not describe. */
  const closed = (_key, value) =>
    value?.type === 'object' && value.properties && value.required && !('additionalProperties' in value)
      ? { ...value, additionalProperties: false }
      : value;
  const resolve = (response) => api.components.responses[response.$ref?.split('/').at(-1)] ?? response;
  const compile = (schema) => ajv.compile(JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"api#/')));
  const errorsOf = (schema, value) => {
    const validate = compile(schema);
    return validate(value) ? [] : validate.errors;
  };

  beforeAll(async () => {
    api = await (await fetch(`${system.intake.url}/api/v1/openapi.json`)).json();
    operations = Object.entries(api.paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, each]) => ({ ...each, path, method: method.toUpperCase() })),
    );
    const answers = JSON.parse(
      readFileSync(join(ROOT, 'dist/apps/intake/openapi/generated.json'), 'utf8'),
      closed,
    );
    const schemas = { ...api.components.schemas, ...answers.schemas };
    ajv = new Ajv2020({ strict: false, logger: false }).addSchema({ components: { schemas } }, 'api');
  });

  it('describes every route of the controllers, and no other', async () => {
    const { OPERATIONS } = await import('../../dist/apps/intake/openapi/operations.js');
    const routes = operations.map(({ method, path }) => `${method} ${path}`);
    expect(routes.sort()).toEqual(Object.keys(OPERATIONS).sort());
    expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  });

  it('has valid schemas, and a type for every parameter', () => {
    for (const [name, schema] of Object.entries(api.components.schemas)) {
      expect(ajv.validateSchema(schema), name).toBe(true);
      compile({ $ref: `#/components/schemas/${name}` });
    }
    const parameters = operations.flatMap((each) => each.parameters);
    expect(parameters.filter(({ schema }) => !(schema.type ?? schema.enum ?? schema.$ref))).toEqual([]);
    expect(parameters.find(({ name }) => name === 'limit').schema).toEqual({
      type: 'integer',
      minimum: 1,
      maximum: 1000,
      default: 100,
    });
  });

  it('says truly which routes take a token', async () => {
    for (const { method, path, security } of operations) {
      const response = await fetch(system.intake.url + path.replace(/\{\w+\}/g, 'x'), { method });
      const open = path.includes('/hooks/') ? [401, 'invalid_signature'] : [200, undefined];
      expect([response.status, (await response.json()).code], `${method} ${path}`).toEqual(
        security?.length === 0 ? open : [401, 'unauthenticated'],
      );
    }
  });

  it('fits real requests and answers of every operation', async () => {
    const called = new Set();
    /** Parameters that are not the path's go into the query. */
    async function call(id, parameters = {}, body?, expected = /^2/) {
      const operation = operations.find(({ operationId }) => operationId === id);
      const url = new URL(
        system.intake.url + operation.path.replace(/\{(\w+)\}/g, (_, name) => parameters[name]),
      );
      for (const [name, value] of Object.entries(parameters)) {
        const parameter = operation.parameters.find((each) => each.name === name);
        expect(errorsOf(parameter.schema, value), `${id} ${name}`).toEqual([]);
        if (parameter.in === 'query') url.searchParams.set(name, value);
      }
      const signature = signers.github('secret', JSON.stringify(body) ?? '');
      const headers = id.includes('Webhook') ? signature : { authorization: `Bearer ${system.token}` };
      const response = await fetch(url, { method: operation.method, headers, body: JSON.stringify(body) });
      const answer = await response.json();
      expect(`${response.status} ${id} ${answer.detail}`).toMatch(expected);
      if (body && response.ok) {
        expect(errorsOf(operation.requestBody.content['application/json'].schema, body), id).toEqual([]);
      }
      const status = response.ok ? String(response.status) : 'default';
      expect(Object.keys(operation.responses), id).toContain(status);
      const { content } = resolve(operation.responses[status]);
      const [type] = response.headers.get('content-type').split(';');
      expect(errorsOf(content[type].schema, answer), id).toEqual([]);
      called.add(id);
      return answer;
    }

    const endpoint = await startEndpoint(({ body }) => (body.bad ? 422 : 200));
    const name = 'described';
    const source = { port: 'thread', config: { thread: name } };
    const sync = {
      kind: 'sync',
      name,
      source,
      sink: { port: 'http', config: { connection: name, path: '/' } },
    };
    const documents = [
      { kind: 'connection', name, type: 'http', url: endpoint.url },
      { kind: 'thread', name, webhook: { scheme: 'github', secret: 'secret' } },
      sync,
    ];
    await call('apply', {}, { documents });
    await call('apply', {}, { documents: [{ ...sync, description: 'New' }], dry_run: true });
    await call('apply', {}, { documents: [{ ...sync, colour: 'red' }] }, /^422/);
    await call('appendEvents', { name }, [{ data: { bad: true }, key: 1, id: 'a' }, { data: {} }]);
    await call('appendEvents', { name }, { date: 1 }, /^422/);
    for (const id of ['receiveWebhook', 'receiveWebhookUnderApi']) await call(id, { thread: name }, {});
    await system.drained(name, 1);

    await call('sendCommand', { name }, { command: 'pause', request_id: 'r1' });
    await call('getCommand', { name, request_id: 'r1' });
    await call('listCommands', { name, limit: 1 });
    await call('listStatuses');
    await call('getStatus', { name });
    await call('getStatus', { name: 'missing' }, undefined, /^404/);
    expect((await call('listLedger', { name, state: ['dead'] })).items).toHaveLength(1);
    expect((await call('listLedgerCauses', { name })).items).toHaveLength(1);
    expect((await call('getOverview', { search: name, show: 'ailing' })).items).toHaveLength(1);
    expect((await call('listEvents', { name, limit: 1 })).items).toHaveLength(1);
    await call('getActivity', { name, window: '15m' });
    await call('listServices');
    await call('getCaller');
    await call('getAccess', { collection: 'automations', name });
    await call('sampleSource', {}, { source: source.port, config: source.config, limit: 2 });
    const transform = { filter: 'payload.n != 0', map: { n: 'payload.n' } };
    await call('preview', {}, { document: { ...sync, transform }, samples: [{ n: 1 }, { n: 0 }, {}] });
    for (const id of ['getCatalog', 'getHealth', 'getOpenApi', 'getDocumentSchema', 'live', 'ready'])
      await call(id);

    const { token_id: id } = await call('createPrincipal', {}, { name, operator: false });
    const resource = { collection: 'threads', name };
    await call('listPrincipals', { limit: 1 });
    await call('grant', { ...resource, principal: name }, { level: 'read' });
    await call('listGrants', resource);
    await call('revokeGrant', { ...resource, principal: name });
    await call('issueToken', { name });
    await call('revokeToken', { name, id });
    await call('listTokens', { name });
    await call('revokeTokens', { name });

    const steps = [
      { name: 'ask', task: { approval: { prompt: 'Go?' } } },
      {
        name: 'note',
        depends: ['ask'],
        forEach: { item: 'n', in: [1, 0] },
        task: { modelName: name, method: 'note' },
      },
    ];
    const model = {
      kind: 'model',
      name,
      methods: { note: { value: '[1 / self.n][self.index]', writes: 'noted' } },
    };
    await call('apply', {}, { documents: [model, { kind: 'workflow', name, steps }] });
    await call('startRun', { name }, { dry_run: true });
    const run = await call('startRun', { name }, { inputs: { a: 1 }, request_id: 'r3' });
    const until = (status) => expect.poll(() => call('getRun', run)).toMatchObject({ status });
    await until('suspended');
    await call('resolveStep', { ...run, step: 'ask' }, { outcome: 'succeeded' });
    await until('failed');
    await call('resumeRun', run, { from: 'ask' });
    await until('suspended');
    await call('cancelRun', run);
    await call('listRunEvents', { ...run, limit: 100 });
    await call('listRuns', { status: 'cancelled' });
    await call('listWorkflowRuns', { name });
    expect((await call('listData', { name })).items).toHaveLength(1);

    await call('listDocuments', { collection: 'connections', limit: 1 });
    await call('getDocument', resource);
    await call('deleteDocument', { collection: 'automations', name, request_id: 'r2' });
    await call('deleteDocument', resource);
    expect(operations.map(({ operationId }) => operationId).filter((each) => !called.has(each))).toEqual([]);
  });
});

describe('the document schema', () => {
  let fits;

  beforeAll(async () => {
    // In strict mode a keyword or format that is not standard fails the compilation.
    const ajv = new Ajv({ strictTypes: false, keywords: ['x-authority'] });
    fits = ajv.compile((await system.http('GET', '/documents.schema.json')).body);
  });

  const hasCurl = spawnSync('curl', ['--version']).status === 0;
  it.runIf(hasCurl)("is saved by the manual's command", async () => {
    const [command] = /^curl .*/m.exec(readFileSync(join(ROOT, 'docs/plugins.md'), 'utf8'));
    await run('bash', ['-c', command], system.dir, { PAWL_URL: system.intake.url, PAWL_TOKEN: system.token });
    expect(JSON.parse(readFileSync(join(system.dir, 'pawl.schema.json'), 'utf8'))).toEqual(fits.schema);
  });

  it('takes every document under examples/', () => {
    const documents = readdirSync(join(ROOT, 'examples'), { recursive: true })
      .filter((file) => /\.ya?ml$/.test(file))
      .flatMap((file) => parseAllDocuments(readFileSync(join(ROOT, 'examples', file), 'utf8')))
      .map((document) => document.toJS())
      // A file of a run's inputs is no document.
      .filter((document) => 'kind' in document);
    expect(documents.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['sync', 'watchdog']));
    expect(documents.filter((document) => !fits(document))).toEqual([]);
  });

  const thread = { kind: 'thread', name: 't' };
  const http = { kind: 'connection', name: 'c', type: 'http', url: 'http://127.0.0.1:1' };
  const notify = { connection: 'c', path: '/' };
  const watchdog = { kind: 'watchdog', name: 'w', thread: 't', after: '1m', notify };
  const sync = (config, source = { port: 'thread', config: { thread: 't' } }) => ({
    kind: 'sync',
    name: 's',
    source,
    sink: { port: 'nowhere', config },
  });

  it.each([
    [true, "a plugin's kind", watchdog],
    [
      true,
      "a plugin's ports",
      sync({ label: 'l' }, { port: 'thread.silence', config: { thread: 't', after: '1s' } }),
    ],
    [true, 'a property named like a keyword', sync({ format: 'a' })],
    [true, 'a connection with auth', { ...http, name: 'd', auth: { type: 'bearer', token: 'secret' } }],
    [false, 'an unknown kind', { kind: 'synk', name: 's' }],
    [false, 'an unknown key', { ...watchdog, afterwards: '1m' }],
    [false, 'a bad name', { ...thread, name: 'a b' }],
    [false, 'a bad duration', { ...watchdog, after: 'soon' }],
    [false, 'an unknown connection type', { ...http, name: 'd', type: 'ftp' }],
    [false, "another type's key", { ...http, name: 'd', type: 'postgres', timeout: '1s' }],
    [false, 'incomplete auth', { ...http, name: 'd', auth: { type: 'bearer' } }],
    [false, 'an unknown port', sync({}, { port: 'treads', config: {} })],
    [false, "another port's config", sync({}, { port: 'thread.silence', config: { thread: 't' } })],
    [false, "a bad value behind a plugin's $ref", sync({ label: 'a b' })],
  ])('says %s, as apply does, to %s', async (isValid, _, document) => {
    const { status } = await system.http('POST', '/apply', {
      documents: [thread, http, document],
      dry_run: true,
    });
    expect({ schema: fits(document), status }).toEqual({ schema: isValid, status: isValid ? 200 : 422 });
  });

  it('takes a variable wherever a string may stand, and nowhere else', () => {
    expect(fits({ ...watchdog, name: 'w-${env:STAGE}', after: '${env:AFTER}' })).toBe(true);
    expect(fits(sync({ label: '${env:LABEL}', format: '${env:FORMAT}' }))).toBe(true);
    expect(fits({ ...http, auth: { type: '${env:AUTH}', token: 't' } })).toBe(true);
    expect(fits({ ...watchdog, enabled: '${env:ENABLED}' })).toBe(false);
    expect(fits({ ...watchdog, after: '${env:not a name}' })).toBe(false);
  });

  it("has patterns that agree with Pawl's own formats", async () => {
    const names = fc.oneof(fc.string({ maxLength: 4 }), fc.stringMatching(/^\w{98,102}$/, { size: 'max' }));
    const durations = fc.stringMatching(/^\d{0,10}(\.\d{0,4})?(ms|[smhdw]|)$/);
    await fc.assert(
      fc.property(names, durations, (name, retention) => {
        expect(fits({ ...thread, name })).toBe(isName(name));
        expect(fits({ ...thread, retention })).toBe(!Number.isNaN(parseDuration(retention)));
      }),
      { numRuns: 1000 },
    );
  });
});
