import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { gate, startEndpoint } from '../support/endpoint.js';
import { useSystem } from '../support/system.js';
import { CONTROL_CHARACTER, inProject, useCli } from '../support/use-cli.js';

const system = useSystem();
const { start, pawl, ok, json, failed, write } = useCli(system);

const idIn = (text) => /[\da-f-]{36}/.exec(text)[0];

/** A workflow, and a model of the same name whose methods `echo`, `post` and `once` its steps name as `method`. */
async function workflow(steps, { answer, inputs }: { answer?; inputs? } = {}) {
  const name = system.name('flow');
  const endpoint = await startEndpoint(answer);
  const http = { connection: name, path: '/', body: '${{ inputs }}' };
  const methods = {
    echo: { value: 'inputs', writes: 'last' },
    post: { http },
    once: { http, delivery: 'at_most_once' },
  };
  const withTask = ({ method = 'echo', inputs: given, ...step }) => ({
    task: { modelName: name, method, inputs: given },
    ...step,
  });
  await system.client.apply([
    { kind: 'connection', name, type: 'http', url: endpoint.url },
    { kind: 'model', name, methods },
    { kind: 'workflow', name, inputs, steps: steps.map(withTask) },
  ]);
  return { name, endpoint };
}

const each = (list) => ({ forEach: { item: 'n', in: `\${{ ${list} }}` }, inputs: { n: '${{ self.n }}' } });
const approval = { name: 'sign-off', task: { approval: { prompt: 'Ship it?' } } };

it('examples/invoicing works as its README says', async () => {
  const mock = spawn(process.execPath, [inProject('examples/invoicing/mock.js')], { env: { PORT: '0' } });
  onTestFinished(() => void mock.kill());
  let log = '';
  await once(
    mock.stdout.on('data', (text) => (log += text)),
    'data',
  );
  const variables = { BILLING_URL: /http:\S+\d/.exec(log)[0] };
  const readme = readFileSync(inProject('examples/invoicing/README.md'), 'utf8');

  let id;
  const codes = [];
  for (const [, commands, shown] of readme.matchAll(/```sh\n(.*?)```\n\n```text\n(.*?)\n```/gs)) {
    let output = '';
    for (const [, line] of commands.matchAll(/^pawl (.*)/gm)) {
      const { code, stdout } = await pawl(line.replace('"$RUN"', id), '', variables);
      codes.push(code);
      output += stdout;
    }
    for (const part of shown.split('…')) expect(output).toContain(part);
    if (id) continue;
    [, id] = /pawl workflow resume (\S+)/.exec(output);
    mock.stdin.write('\n');
    await expect.poll(() => log).toContain('now has an address');
  }
  expect(codes).toEqual([0, 1, 0, 0, 0, 0]);
  expect(log.match(/Invoiced/g)).toHaveLength(60);
});

describe('pawl workflow run', () => {
  it('types inputs by the schema, over those of a file', async () => {
    const properties = {
      code: { type: 'string' },
      count: { type: 'integer' },
      ids: { type: 'array', items: { type: 'string' } },
      note: {},
      big: {},
    };
    const { name } = await workflow([{ name: 'a' }], { inputs: { type: 'object', properties } });
    write('inputs.json', '\uFEFF{ "count": 1, "note": "${env:HOME}", "big": 9007199254740993 }\r\n');
    const given = '--inputs inputs.json --input code=007 --input count=2 --input ids=1,02';
    expect(await ok(`workflow run ${name} ${given} --json`)).toContain('"big":9007199254740993');
    expect((await json(`data ${name} last`)).items[0].attributes).toMatchObject({
      code: '007',
      count: 2,
      ids: ['1', '02'],
      note: '${env:HOME}',
    });

    expect(await failed(`workflow run ${name} --input count=many`)).toMatchObject({ code: 'invalid_inputs' });
    for (const text of ['[{"count":1}]', '', '7', '{"count":'])
      expect(await failed(`workflow run ${name} --inputs -`, text)).toMatchObject({ code: 'invalid_inputs' });
    expect((await pawl(`workflow run ${name} --input cuont=1 --dry-run`)).stderr).toContain(
      'did you mean "count"',
    );
    expect((await json(`workflow list ${name}`)).items).toHaveLength(1);
  });

  it('sums up a large forEach by cause, keeps its text inert, and resumes what failed', async () => {
    const refusal = ({ body: { n } }) =>
      n % 50 === 0 ? [422, {}, `no \u001b[2Jplan for ${n}`] : n === 7 ? 409 : 200;
    const steps = [
      { name: 'send', method: 'post', ...each('range(0, 400)') },
      { name: 'sum', depends: ['send'] },
    ];
    const { name, endpoint } = await workflow(steps, { answer: refusal });
    const { code, stdout } = await pawl(`workflow run ${name}`);
    expect(code).toBe(1);
    expect(stdout).toContain('✗ step send: 9 failed, 391 succeeded\n– step sum (dependency)\n');
    expect(stdout).toMatch(/8× .*plan for 0.*\n.*send\[200\] 200 and 3 more\n {2}1× .*409.*\n +send\[7\]/);
    expect(stdout).not.toMatch(CONTROL_CHARACTER);
    expect(stdout.split('\n').length).toBeLessThan(16);

    const id = idIn(stdout);
    expect((await json(`workflow list ${name} --status failed`)).items).toMatchObject([{ id }]);
    expect(await ok(`workflow show ${id.slice(0, 8)}`)).toContain(`pawl workflow resume ${id}`);
    endpoint.answer = () => 200;
    expect(await ok(`workflow resume ${id}`)).toContain('The run succeeded: 401 succeeded.');
    expect(endpoint.requests).toHaveLength(409);

    expect(await failed(`workflow resume ${id}`)).toMatchObject({ code: 'not_resumable' });
    expect(await json(`workflow resume ${id} --from sum`)).toMatchObject({ id, status: 'succeeded' });
    expect(await ok(`data ${name} last`)).toMatch(
      new RegExp(`^version 2 .* step sum of run ${id}[^]*version 1`),
    );
    expect(await failed(`data ${name} lsat`)).toMatchObject({ code: 'not_found' });
  });

  it('gives one run for a request id', async () => {
    const { name } = await workflow([{ name: 'a', inputs: { said: 'hello' } }]);
    const id = (await ok(`workflow run ${name} --request-id once --detach`)).trim();
    expect(await json(`workflow run ${name} --request-id once`)).toMatchObject({ id, status: 'succeeded' });
    expect(await ok(`workflow show ${id} --step a`)).toBe('a  succeeded\n  said: hello\n');
    expect((await failed(`workflow show ${id} --step b`)).detail).toContain('"a"');
    expect(await failed('workflow cancel 0123')).toMatchObject({ code: 'not_found' });
  });

  it('exits 1 from a dry run whose guard is broken, and executes nothing', async () => {
    const { name, endpoint } = await workflow([
      { name: 'a', method: 'post' },
      { name: 'b', guard: 'inputs.missing' },
    ]);
    expect(await pawl(`workflow run ${name} --dry-run`)).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^\+ step a \(would run\)\n✗ step b \(would fail\)\n[^]*missing/),
    });
    expect(endpoint.requests).toEqual([]);
  });

  it('shows steps as they end, outlasts the intake, and leaves the run going at Ctrl-C', async () => {
    const { opened, open } = gate();
    const steps = [{ name: 'first' }, { name: 'slow', method: 'post', depends: ['first'] }];
    const { name } = await workflow(steps, { answer: () => opened });
    const leaving = start(`workflow run ${name}`);
    await expect.poll(() => leaving.output.stdout).toContain('✓ step first\n');
    leaving.child.kill('SIGINT');
    const { code, stderr } = await leaving.done;
    expect(code).toBe(1);

    const staying = start(/again: pawl (.*)/.exec(stderr)[1]);
    await expect.poll(() => staying.output.stdout).toContain('✓ step first\n');
    system.intake.env.PAWL_PORT = new URL(system.intake.url).port;
    await system.intake.kill();
    await expect.poll(() => staying.output.stderr).toContain('waiting for the server');
    open(200);
    await system.revive();
    expect(await staying.done).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('first\n✓ step slow\n'),
    });
  });

  it.runIf(spawnSync('script', ['--version']).status === 0)(
    'draws a progress bar on a terminal',
    async () => {
      const { opened, open } = gate();
      const answer = ({ body }) => (body.n < 30 ? 200 : opened);
      const { name } = await workflow([{ name: 'send', method: 'post', ...each('range(0, 40)') }], {
        answer,
      });
      const { output, done } = start(`workflow run ${name}`, { TERM: 'xterm' }, { terminal: true });
      await expect.poll(() => output.stdout).toMatch(/█{18}░{6} 75% +send 30\/40/);
      open(200);
      expect((await done).stdout).toContain('\r\u001b[2K✓ step send: 40 succeeded');
    },
  );
});

describe('a run that needs a person', () => {
  it.each([
    ['To approve', 0, '✓ step sign-off'],
    ['To reject', 1, 'approval_rejected'],
  ])('is followed through an approval: %s', async (choice, code, text) => {
    const { name } = await workflow([approval]);
    const { output, done } = start(`workflow run ${name}`);
    await expect.poll(() => output.stdout).toContain('? step sign-off asks: Ship it?');
    await ok(new RegExp(`${choice} +pawl (.*)`).exec(output.stdout)[1]);
    expect(await done).toMatchObject({ code, stdout: expect.stringContaining(text) });
  });

  it('names the approval of a nested run, and exits 1 when it is cancelled', async () => {
    const inner = await workflow([approval]);
    const { name } = await workflow([{ name: 'inner', task: { workflow: inner.name } }]);
    const { output, done } = start(`workflow run ${name}`);
    await expect.poll(() => output.stdout).toContain('Ship it?');
    const [nested] = (await system.client.runs(inner.name)).items;
    expect(output.stdout).toContain(`pawl workflow resolve ${nested.id} sign-off succeeded`);
    await ok(`workflow cancel ${idIn(output.stdout)}`);
    expect(await done).toMatchObject({ code: 1, stdout: expect.stringContaining('The run is cancelled') });
  });

  it('exits 1 at an uncertain step, and says how to settle it', async () => {
    const answer = ({ body }) => (body.n === 1 ? 'drop' : 200);
    const { name } = await workflow([{ name: 'charge', method: 'once', ...each('[0, 1]') }], { answer });
    const { code, stdout } = await pawl(`workflow run ${name}`);
    expect(code).toBe(1);
    const [, settle] = /If it did +pawl (.*--index 1)/.exec(stdout);
    expect(await pawl(`${settle} --output {id:7}`)).toMatchObject({ code: 2 });
    await ok(`${settle} --output {"id":7}`);
    expect((await json(`workflow show ${idIn(stdout)} --follow`)).steps[1].output).toEqual({ id: 7 });
  });
});

it('lists, describes, grants and deletes workflows and models', async () => {
  const { name } = await workflow([{ name: 'a' }, { name: 'b' }]);
  expect(await ok('get')).toMatch(new RegExp(`^model +${name} .*echo[^]*^workflow +${name} +a, b$`, 'm'));
  expect(await ok('catalog')).toMatch(/^workflow /m);
  expect(await ok('catalog workflow')).toMatch(/^steps\[\]\.guard /m);
  expect(await ok('catalog model')).toMatch(/^methods\.<name>\.writes /m);
  await ok('principal create clerk');
  for (const kind of ['workflow', 'model']) {
    expect(await ok('apply -f -', await ok(`get ${kind} ${name}`))).toContain('unchanged');
    expect(await ok(`grant add ${kind}s ${name} clerk read`)).toBe(
      `Granted clerk read on ${kind} ${name}.\n`,
    );
  }
  expect(await failed(`delete model ${name}`)).toMatchObject({ code: 'in_use' });
  await ok(`delete workflow ${name}`);
  await ok(`delete model ${name}`);
});

it('previews transform.call only with --call, and firings after an instant', async () => {
  const { name, endpoint } = await workflow([{ name: 'a' }], { answer: () => [200, {}, '{"rate":2}'] });
  const sync = {
    kind: 'sync',
    name,
    schedules: [{ name: 'daily', cron: '0 6 * * *' }],
    transform: { call: { model: name, method: 'post' }, map: { rate: 'result.rate' } },
    sink: { port: 'workflow', config: { workflow: name } },
  };
  write('sync.json', JSON.stringify(sync));
  const line = 'preview -f sync.json --samples - --after 2030-01-01T12:00:00Z';
  expect(await pawl(line, '{"n":1}')).toMatchObject({ code: 1, stderr: expect.stringContaining('--call') });
  expect(endpoint.requests).toEqual([]);
  expect(await ok(`${line} --call`, '{"n":1}')).toMatch(/rate: 2[^]*daily +2030-01-02T06:00/);
});
