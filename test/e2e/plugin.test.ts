import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Client } from '#client/client';
import { signalSourceConformance } from '#testing/index';
import { startEndpoint } from '../support/endpoint.js';
import { blocks } from '../support/manual.js';
import { run, useProject } from '../support/plugins/project.js';
import { CARELESS, EXAMPLE, FLAWED, ROOT, usePlugins } from '../support/plugins/use-plugins.js';
import { CLI } from '../support/service.js';
import { useSystem } from '../support/system.js';

const project = useProject();
usePlugins(EXAMPLE, CARELESS, project.path('files.js'));
const system = useSystem();

const credentials = () => ({ PAWL_URL: system.intake.url, PAWL_TOKEN: system.token });

async function watchdog(changes = {}) {
  const endpoint = await startEndpoint();
  const name = system.name('watchdog');
  const notify = { connection: name, path: '/alerts' };
  const document = { kind: 'watchdog', name, thread: name, after: '500ms', notify, ...changes };
  await system.client.apply([
    { kind: 'connection', name, type: 'http', url: endpoint.url },
    { kind: 'thread', name },
  ]);
  onTestFinished(() => system.http('DELETE', `/automations/${name}`));
  return { name, document, endpoint, beat: () => system.client.append(name, [{ data: {} }]) };
}

/** Waits until the drive has gone to sleep twice more, so that it has had the chance to repeat itself. */
async function pollsPass(name) {
  const seen = new Set();
  await expect
    .poll(async () => seen.add((await system.status(name)).next_due_at ?? [...seen][0]).size)
    .toBeGreaterThan(3);
}

describe('the watchdog', () => {
  it('alerts once for a silence, also across a restart, and again for the next', async () => {
    const { name, document, endpoint, beat } = await watchdog();
    await system.client.apply([document]);
    await pollsPass(name);
    expect(endpoint.requests).toEqual([]);

    await beat();
    await system.until(name, { delivered: 1 });
    const [{ body, path, at }] = endpoint.requests;
    expect(path).toBe('/alerts');
    expect(body).toMatchObject({ watchdog: name, test: false, text: `${name} has had no event for 500ms` });
    expect(at - Date.parse(body.silent_since)).toBeGreaterThanOrEqual(500);

    await system.workers[0].kill();
    await system.revive();
    await system.client.apply([{ ...document, after: '400ms' }]);
    await pollsPass(name);
    expect(endpoint.requests).toHaveLength(1);

    await beat();
    await system.until(name, { delivered: 2 });
    await pollsPass(name);
    expect(endpoint.requests).toHaveLength(2);
    expect(endpoint.requests[1].key).not.toBe(endpoint.requests[0].key);
  });

  it('lists its action in the catalog, and runs it once for a request id', async () => {
    const { kinds, ports } = (await system.http('GET', '/catalog')).body;
    expect(kinds.find(({ name }) => name === 'watchdog').actions).toMatchObject([
      { name: 'test_alert', level: 'write', input_schema: { properties: { note: { type: 'string' } } } },
    ]);
    expect(ports).toContainEqual(expect.objectContaining({ name: 'thread.silence', role: 'source' }));

    const { name, document, endpoint } = await watchdog();
    await system.client.apply([document]);
    const send = (input, id) => system.command(name, 'test_alert', input, id);
    const answer = await send({ note: 'drill' }, 'once');
    expect(answer).toMatchObject({ state: 'applied', outcome: { queued: 1 } });
    expect(await send({ note: 'drill' }, 'once')).toEqual(answer);
    await expect(send({ note: 7 }, 'bad')).rejects.toMatchObject({ status: 400, code: 'invalid_input' });
    await expect.poll(() => endpoint.accepted).toMatchObject([{ test: true, note: 'drill' }]);
    await pollsPass(name);
    expect(endpoint.requests).toHaveLength(1);
  });

  it('reports mistakes at their place in its own document', async () => {
    const { document } = await watchdog();
    for (const { path, ...changes } of [
      { message: '${{ nothing }}', path: ['message'] },
      { thread: 'missing', path: ['thread'] },
      { notify: { ...document.notify, path: '/../outside' }, path: ['notify', 'path'] },
    ]) {
      const { body } = await system.http('POST', '/apply', { documents: [{ ...document, ...changes }] });
      expect(body.errors).toMatchObject([{ path }]);
    }
  });

  it('lets only the subject change where alerts go, even against the owner and an operator', async () => {
    const { name, document } = await watchdog();
    const [owner, subject] = await Promise.all(
      ['owner', 'subject'].map(async (role) => {
        const { body } = await system.http('POST', '/principals', {
          name: system.name(role),
          operator: false,
        });
        await system.http('PUT', `/threads/${name}/grants/${body.name}`, { level: 'read' });
        await system.http('PUT', `/connections/${name}/grants/${body.name}`, { level: 'write' });
        return { name: body.name, client: new Client({ url: system.intake.url, token: body.token }) };
      }),
    );
    await owner.client.apply([document]);
    await system.http('PUT', `/automations/${name}/grants/${subject.name}`, { level: 'write' });
    await system.command(name, 'set_execution_identity', {
      principal: subject.name,
      expected_identity_generation: (await system.status(name)).identity_generation,
    });

    const redirected = { ...document, notify: { ...document.notify, path: '/elsewhere' } };
    const refusal = { status: 403, code: 'authority_required', message: expect.stringContaining('notify') };
    for (const client of [owner.client, system.client]) {
      await expect(client.apply([redirected])).rejects.toMatchObject(refusal);
      const command = { command: 'reconfigure', input: redirected, request_id: system.name('request') };
      await expect(client.command(name, command)).rejects.toMatchObject(refusal);
    }
    expect((await owner.client.apply([{ ...document, after: '1h' }])).items[0].result).toBe('changed');
    expect((await system.client.get('automations', name)).notify).toEqual(document.notify);
    await subject.client.apply([redirected]);
    expect((await system.client.get('automations', name)).notify).toEqual(redirected.notify);
  });

  it('works as its README says', async () => {
    const endpoint = await startEndpoint();
    const script = blocks('examples/plugin/README.md', 'sh').at(-1);
    const env = { ...credentials(), CLI, ALERT_URL: endpoint.url };
    const prelude = 'set -e; pawl() { node "$CLI" "$@"; }\n';
    expect(await run('bash', ['-c', prelude + script], ROOT, env)).toMatchObject({ failed: false });
    await expect
      .poll(() => endpoint.accepted)
      .toMatchObject([{ test: true }, { test: false, text: 'No heartbeat for 2s' }]);
  });
});

describe('a faulty plugin', () => {
  it.each([
    ['intake', 'delivery', /"nowhere" must declare delivery from: exactly_once/],
    ['dispatcher', 'no_delivery', /"nowhere" must declare delivery/],
    ['worker', 'input_shape', /"nowhere" must declare input_shape from: record/],
    ['sink', 'taken_name', /"http" is registered twice/],
    ['intake', 'action_name', /careless.*pause|pause.*careless/],
    ['intake', 'composition', /x-authority.*anyOf|anyOf.*x-authority/],
    ['dispatcher', 'tuple', /x-authority.*items|items.*x-authority/],
    ['worker', 'dynamic', /x-authority.*additionalProperties|additionalProperties.*x-authority/],
    ['sink', 'reference', /nowhere.*x-authority/],
    ['intake', 'cycle', /careless.*(cycl|itself)/],
  ])('stops the %s at start-up for a bad %s, with the reason', async (name, FLAW, reason) => {
    const service = system.service(name, { PAWL_PLUGINS: FLAWED, FLAW });
    await expect(service.start()).rejects.toThrow(reason);
    expect(await service.kill()).toBe(1);
  });

  it('stops a service when it cannot be found', async () => {
    const service = system.service('sink', { PAWL_PLUGINS: './no-such-plugin.js' });
    await expect(service.start()).rejects.toThrow(/PAWL_PLUGINS.*no-such-plugin/);
  });

  it.each([
    ['misses', /gave no answer for/],
    ['repeats', /gave two answers for/],
    ['invents', /unknown delivery key "made-up"/],
  ])('blocks its drive when its consumer %s a key, and loses nothing', async (mistake, reason) => {
    const name = system.name('careless');
    const document = { kind: 'careless', name, thread: name, mistake };
    await system.client.apply([{ kind: 'thread', name }, document]);
    await system.client.append(name, [{ data: 1 }, { data: 2 }]);
    const { last_error, lag } = await system.until(name, { phase: 'blocked' });
    expect({ ...last_error, lag }).toEqual({
      code: 'invalid_answer',
      message: expect.stringMatching(reason),
      lag: 2,
    });
    await system.client.apply([{ ...document, mistake: 'none' }]);
    await system.drained(name);
  });
});

describe('the package', () => {
  it('has declarations that the example and the manual fit, and that a wrong plugin does not', async () => {
    const wrong = `import { definePlugin } from 'pawl/plugin';
      import { filesSink } from './files.js';
      export default definePlugin({ sinks: [{ ...filesSink, delivery: 'twice' }] });`;
    await writeFile(project.path('wrong.js'), wrong);
    onTestFinished(() => rm(project.path('wrong.js')));
    const { output } = await project.node([
      join(ROOT, 'node_modules/typescript/bin/tsc'),
      '--pretty',
      'false',
    ]);
    expect(output.trim().split('\n')).toEqual([expect.stringMatching(/^wrong\.js.*"twice"/)]);
  });

  it.each(['silence.test.js', 'files.test.js'])(
    "runs the conformance suite of %s under Node's runner",
    async (file) => {
      const { output } = await project.node(['--test', '--test-reporter=tap', file]);
      expect(output).toMatch(/# pass 5\n# fail 0/);
    },
  );

  it.each([
    ['forgets what it gave', (page) => ({ ...page, cursor: null }), 'gives each change once'],
    ['would never be pulled again', (page) => ({ ...page, againInMs: undefined }), 'says when to pull again'],
  ])('fails a source that %s', async (_, spoil, name) => {
    let given = 0;
    const pull = async ({ cursor }) => {
      const item = { change: `c${cursor ?? 0}` };
      const items = (cursor ?? 0) < given ? [{ ...item, load: () => item }] : [];
      return spoil({ items, cursor: given, more: false, againInMs: 1 });
    };
    const close = async () => {};
    const port = { configSchema: {}, describe: () => ({}), open: () => ({ pull, close }) };
    const setUp = async () => {
      given = 0;
      return { config: {}, trigger: async () => given++, close };
    };
    const failed = [];
    for (const check of signalSourceConformance(port, setUp))
      await check.run().catch(() => failed.push(check.name));
    expect(failed).toEqual([expect.stringContaining(name)]);
  });

  it("runs the manual's client against the manual's sink", async () => {
    const result = await project.node(['greet.js'], credentials());
    expect(result).toEqual({ failed: false, output: 'applied\nnot_found\n' });
    await expect.poll(() => readFile(project.path('first.json'), 'utf8')).toBe('{"text":"Hello"}');
  });
});
