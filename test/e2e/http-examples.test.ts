import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { signers } from '../support/signers.js';
import { range } from '../support/syncs.js';
import { useSystem } from '../support/system.js';
import { inProject, useCli } from '../support/use-cli.js';

const system = useSystem();
const cli = useCli(system);
const read = (path) => readFileSync(inProject(path), 'utf8');

async function startMock(example) {
  const child = spawn(process.execPath, [inProject(`examples/${example}/mock.js`), '0']);
  onTestFinished(() => void child.kill());
  const [lines, log] = [createInterface(child.stdout), []];
  const [url] = await once(lines, 'line');
  lines.on('line', (line) => log.push(line));
  return { url, log, get: async (path) => (await fetch(url + path)).json() };
}

it('pull-api resumes, and deletes only what a whole listing lacks', async () => {
  const name = 'pull-customers';
  const api = await startMock('pull-api');
  const ids = async () =>
    (await system.sql('select id::int from api_customers order by 1')).map(({ id }) => id);
  const reconcile = () => cli.ok(`run-now ${name} --drive reconcile`);
  const reconciler = async () =>
    (await system.status(name)).drives.find((drive) => drive.name === 'reconcile');
  await system.sql(read('examples/pull-api/table.sql'));
  await cli.ok('apply -f examples/pull-api', '', { BILLING_URL: api.url, BILLING_SECRET: 'mock-secret' });

  await system.until(name, { phase: 'degraded', last_error: { code: 'http_500' }, delivered: 580 });
  // Its listings would stand in the log among those of the main drive.
  await cli.ok(`pause ${name} --drive reconcile`);
  await api.get('/mend');
  await cli.ok(`run-now ${name}`);
  await system.until(name, { phase: 'active', delivered: 1000 });
  expect(await ids()).toEqual(range(1000, 1));
  const pages = api.log
    .slice(api.log.indexOf('200 /mend'))
    .flatMap((line) => /^200 \/v1\/customers\D*(\d*)/.exec(line)?.[1] ?? []);
  expect([...new Set(pages)]).toEqual(range(21, 30).map(String));
  expect(api.log.map((line) => line.slice(0, 3))).toEqual(expect.arrayContaining(['401', '429']));

  await api.get('/break');
  await api.get('/remove?to=3');
  await cli.ok(`resume ${name} --drive reconcile`);
  await reconcile();
  await expect.poll(reconciler).toMatchObject({ phase: 'degraded', last_error: { code: 'http_500' } });
  expect(await ids()).toEqual(range(1000, 1));
  await api.get('/mend');
  await reconcile();
  await expect.poll(ids).toEqual(range(997, 4));

  await api.get('/remove?to=1000');
  await reconcile();
  await expect.poll(reconciler).toMatchObject({ phase: 'blocked', last_error: { code: 'mass_delete' } });
  expect(await ids()).toEqual(range(997, 4));
});

it('push-crm creates each record once, also across a resync', async () => {
  const name = 'people-to-crm';
  const crm = await startMock('push-crm');
  await cli.ok('apply -f examples/push-crm', '', { CRM_URL: crm.url });
  await cli.ok('emit people -f examples/push-crm/events.jsonl');
  await system.until(name, { delivered: 3, receipts: 2 });
  const contacts = await crm.get('/contacts');
  const [first, second] = contacts.toSorted((a, b) => a.name.localeCompare(b.name));
  expect([first.plan, second.plan]).toEqual(['paid', 'trial']);

  await cli.ok(`resync ${name}`);
  await system.until(name, { delivered: 6 });
  expect(await crm.get('/contacts')).toEqual(contacts);

  await cli.ok('emit people', '{"key": "u2", "op": "delete"}');
  await system.until(name, { delivered: 7, receipts: 1 });
  expect(await crm.get('/contacts')).toEqual([first]);
  expect(crm.log.filter((line) => !line.includes('GET')).sort((a, b) => a.localeCompare(b))).toEqual(
    [
      ...range(2).map(() => '201 POST /contacts'),
      ...[first, first, first, second].map(({ id }) => `200 PATCH /contacts/${id}`),
      `200 DELETE /contacts/${second.id}`,
    ].sort((a, b) => a.localeCompare(b)),
  );
});

it('github-webhooks makes a row of each commit, from its mock and from real payloads', async () => {
  const [url, env] = [
    `${system.intake.url}/hooks/github`,
    { GITHUB_WEBHOOK_SECRET: 'a secret of the repository' },
  ];
  await system.sql(read('examples/github-webhooks/table.sql'));
  await cli.ok('apply -f examples/github-webhooks', '', env);
  const mock = [inProject('examples/github-webhooks/mock.js'), url];
  const { stdout } = await promisify(execFile)(process.execPath, mock, { env });
  expect(read('examples/github-webhooks/README.md')).toContain(`\`\`\`text\n${stdout}\`\`\``);
  await expect.poll(() => system.sql('select from commits')).toHaveLength(3);

  const kinds = createRequire(import.meta.url)('@octokit/webhooks-examples');
  const pushes = kinds.find(({ name }) => name === 'push').examples;
  const deliveries = [
    ...kinds.map(({ name, examples }) => [name, examples[0]]),
    ...pushes.map((push) => ['push', push]),
  ];
  for (const [event, payload] of deliveries) {
    const body = JSON.stringify(payload, null, 2);
    const headers = signers.github(env.GITHUB_WEBHOOK_SECRET, body, { event });
    expect(await (await fetch(url, { method: 'POST', headers, body })).json(), event).toMatchObject({
      appended: 1,
    });
  }
  await system.drained('commits');
  const expected = new Set(
    pushes.flatMap(({ repository, commits }) => commits.map(({ id }) => repository.full_name + id)),
  );
  const rows = await system.sql(
    `select repository || sha as id from commits where repository <> 'example/shop'`,
  );
  expect(expected.size).toBeGreaterThan(0);
  expect(new Set(rows.map(({ id }) => id))).toEqual(expected);
  expect(await system.sql('select from commits')).toHaveLength(3 + expected.size);
});
