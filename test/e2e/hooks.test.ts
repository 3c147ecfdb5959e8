import { describe, expect, it } from 'vitest';
import { signers } from '../support/signers.js';
import { range } from '../support/syncs.js';
import { useSystem } from '../support/system.js';
import { newTeam } from '../support/teams.js';

const system = useSystem();
const SECRET = 'whsec_c2lnbmluZy1zZWNyZXQtb2YtdGhlLXNlbmRlcg==';
const OTHER_SECRET = 'whsec_YW5vdGhlci1zZWNyZXQtYWx0b2dldGhlcg==';
const FORM = { 'content-type': 'application/x-www-form-urlencoded' };
const [APPENDED, DROPPED] = [1, 0].map((appended) => ({
  status: 200,
  body: { appended, duplicates: 1 - appended },
}));

async function post(path, body, headers) {
  const response = await fetch(system.intake.url + path, { method: 'POST', body, headers });
  return { status: response.status, body: await response.json() };
}

async function hook(scheme, { webhook = {}, ...rest } = {}) {
  const name = system.name('hook');
  const document = { kind: 'thread', name, webhook: { scheme, secret: SECRET, ...webhook }, ...rest };
  await system.client.apply([document]);
  const lines = async () =>
    (await system.streamMessages(`PAWL_THREAD_${name}`)).flatMap((message) => message.split('\n'));
  return {
    name,
    document,
    lines,
    events: async () => (await lines()).map((line) => JSON.parse(line)),
    send: (body, options = {}, headers = {}) =>
      post(`/hooks/${name}`, body, {
        ...signers[scheme](options.secret ?? SECRET, body, options),
        ...headers,
      }),
  };
}

describe.each(['standard', 'github', 'stripe'])('the scheme %s', (scheme) => {
  const body = '{\r\n  "id": "evt_1", "type": "push",\r\n  "n": 9223372036854775807, "text": "é\\n😀"\r\n}\n';

  it('appends a delivery once, at either address, with its values as they came', async () => {
    const { name, send, events, lines } = await hook(scheme);
    expect(await send(body, { id: 'evt_1' })).toEqual(APPENDED);
    const again = signers[scheme](SECRET, body, { id: 'evt_1', at: Date.now() + 2000 });
    expect(await post(`/api/v1/hooks/${name}`, body, again)).toEqual(DROPPED);
    expect(await events()).toEqual([{ id: 'evt_1', type: 'push', key: null, data: JSON.parse(body) }]);
    expect((await lines())[0]).toContain('9223372036854775807');
  });

  it('refuses what is not signed with its secret, as it does for a thread that has no webhook or is missing', async () => {
    const { name, send, events } = await hook(scheme);
    const plain = system.name('plain');
    await system.client.apply([{ kind: 'thread', name: plain }]);
    const signed = signers[scheme](SECRET, body);
    const answers = await Promise.all([
      send(body, { secret: OTHER_SECRET }),
      post(`/hooks/${name}`, `${body} `, signed),
      post(`/hooks/${name}`, body, {}),
      post(`/hooks/${name}`, body, { authorization: `Bearer ${system.token}` }),
      post(`/hooks/${name}`, body, signers[scheme === 'github' ? 'stripe' : 'github'](SECRET, body)),
      ...[plain, 'missing', 'no%00name'].map((thread) => post(`/hooks/${thread}`, body, signed)),
    ]);
    expect(answers[0]).toMatchObject({ status: 401, body: { code: 'invalid_signature' } });
    expect(answers).toEqual(answers.map(() => answers[0]));
    expect(await events()).toEqual([]);
  });

  it.runIf(scheme !== 'github')(
    'refuses a signature from another time, and takes one of several',
    async () => {
      const { name, send } = await hook(scheme);
      for (const minutes of [-6, 6])
        expect((await send(body, { at: Date.now() + minutes * 60_000 })).body.code).toBe('stale_signature');
      const options = { id: 'evt_1', at: Date.now() - 4 * 60_000 };
      const [old, current] = [OTHER_SECRET, SECRET].map((secret) => signers[scheme](secret, body, options));
      const [header, separator] =
        scheme === 'stripe' ? ['stripe-signature', ','] : ['webhook-signature', ' '];
      const both = { ...current, [header]: old[header] + separator + current[header].replace(/^t=\d+,/, '') };
      expect(await post(`/hooks/${name}`, body, both)).toEqual(APPENDED);
    },
  );
});

it("reads GitHub's forms, and stores its ping only where that type is taken", async () => {
  const open = await hook('github', { webhook: { key: 'body.ref' } });
  const strict = await hook('github', { events: { push: { schema: { required: ['ref'] } } } });
  const data = { ref: 'a+b & c=é%' };
  expect(
    await open.send(new URLSearchParams({ payload: JSON.stringify(data) }).toString(), {}, FORM),
  ).toEqual(APPENDED);
  expect(await open.send(JSON.stringify(data), {}, FORM)).toEqual(APPENDED);
  expect(await open.send('{"zen":"z"}', { event: 'ping' })).toEqual(APPENDED);
  const push = { type: 'push', key: data.ref, data };
  expect(await open.events()).toMatchObject([push, push, { type: 'ping', key: null }]);

  expect(await strict.send('{"zen":"z"}', { event: 'ping' })).toMatchObject({
    status: 200,
    body: { appended: 0 },
  });
  expect((await strict.send('{}', { event: 'ping', secret: OTHER_SECRET })).status).toBe(401);
  expect((await strict.send('{}')).body).toMatchObject({
    status: 422,
    detail: expect.stringContaining('"ref"'),
  });
  expect((await strict.send('{}', { event: 'fork' })).body.detail).toContain('no event type "fork"');
  expect(await strict.events()).toEqual([]);
});

it('works out type and key, and says what is wrong with a verified delivery', async () => {
  const webhook = { type: 'headers["x-github-event"] + "." + body.action', key: '[body.repo, body.number]' };
  const { send, events } = await hook('github', { webhook });
  expect(await send('{"action":"opened","repo":"r","number":7}', { event: 'issues' })).toEqual(APPENDED);
  expect((await send('{}')).body).toMatchObject({
    status: 422,
    detail: expect.stringContaining('webhook.type'),
  });
  for (const body of [
    '',
    '{"a":',
    '{} {}',
    '{},"op":"delete"',
    '['.repeat(100_000),
    Buffer.from([34, 255, 34]),
  ])
    expect((await send(body)).body.code).toBe('invalid_json');
  const large = JSON.stringify('x'.repeat(4 << 20));
  const tooLarge = await send(large);
  expect(tooLarge.body.code).toBe('body_too_large');
  expect(await post('/hooks/missing', large, signers.github(SECRET, large))).toEqual(tooLarge);
  expect(await events()).toMatchObject([{ type: 'issues.opened', key: ['r', 7] }]);
});

it('tells each of many deliveries at once whether it was new', async () => {
  const { send, events } = await hook('standard');
  await Promise.all(range(10).map((n) => send('{}', { id: `m${n * 4}` })));
  const answers = await Promise.all(range(120).map((n) => send('{}', { id: `m${n % 40}` })));
  const fresh = answers.flatMap(({ body }, n) => (body.appended === 1 ? [n % 40] : []));
  expect(fresh.sort((a, b) => a - b)).toEqual(range(40).filter((n) => n % 4 !== 0));
  expect(answers.filter(({ body }) => body.duplicates === 1)).toHaveLength(90);
  expect(await events()).toHaveLength(40);
});

it('remembers an id for three days', async () => {
  const { send } = await hook('github');
  await system.ownSql('delete from pawl.thread_ids');
  await send('{}');
  const hours =
    'select round(extract(epoch from expires_at - now()) / 3600)::int as hours from pawl.thread_ids';
  expect(await system.ownSql(hours)).toEqual([{ hours: 72 }]);
});

it('shows the secret nowhere, and lets only an admin change the webhook', async () => {
  const { name, document, send } = await hook('standard');
  const rotated = { ...document, webhook: { scheme: 'standard', secret: OTHER_SECRET } };
  const apply = (each, dry_run = false) => system.http('POST', '/apply', { documents: [each], dry_run });
  const shown = await system.http('GET', `/threads/${name}`);
  expect(shown.body.webhook).toEqual({ scheme: 'standard', secret: '***' });
  expect((await apply(shown.body)).text).toContain('masked_secret');
  expect((await apply(document)).body.items[0].result).toBe('unchanged');
  const diff = await apply(rotated, true);
  expect(diff.body.items[0].changes).toEqual([{ path: ['webhook', 'secret'], before: '***', after: '***' }]);
  const mistyped = await apply({
    ...document,
    webhook: { scheme: 'standard', secret: `${SECRET}\n`, key: 'bdy' },
  });
  expect(mistyped.text).toMatch(/webhook\.key.*white space/s);

  const team = await newTeam(system);
  await system.client.grant('threads', name, team.name, 'write');
  for (const each of [rotated, { kind: 'thread', name }])
    expect((await team.http('POST', '/apply', { documents: [each] })).status).toBe(403);
  await team.client.apply([{ ...document, description: 'Changed by a writer' }]);
  expect(await send('{}')).toEqual(APPENDED);
  await system.client.grant('threads', name, team.name, 'admin');
  await team.client.apply([rotated]);
  expect((await send('{}')).status).toBe(401);
  expect(await send('{}', { secret: OTHER_SECRET })).toEqual(APPENDED);

  const rows = await system.ownSql('select * from pawl.resources');
  const seen = [shown.text, diff.text, mistyped.text, system.output, JSON.stringify(rows)].join();
  for (const secret of [SECRET, OTHER_SECRET]) expect(seen).not.toContain(secret.slice(6, 30));
  await team.client.apply([{ kind: 'thread', name }]);
  expect((await send('{}', { secret: OTHER_SECRET })).status).toBe(401);
});
