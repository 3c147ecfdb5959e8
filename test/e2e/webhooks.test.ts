import { Webhook } from 'standardwebhooks';
import { describe, expect, it } from 'vitest';
import { gate, startEndpoint } from '../support/endpoint.js';
import { range, webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const change = (key, v = 0) => ({ key, data: { key, v } });
const changes = (count, from = 0) => range(count, from).map((n) => change(`k${n}`));
const QUICK = { base: '20ms', cap: '100ms' };
const sent = (endpoint, key) => endpoint.requests.filter(({ body }) => body.key === key);

describe('the http sink', () => {
  it('sends the mapped record under the base URL, with auth, an idempotency key and a signature', async () => {
    const endpoint = await startEndpoint();
    const signing_secret = `whsec_${Buffer.from('a secret for signing').toString('base64')}`;
    const sync = await webhookSync(system, endpoint, {
      connection: {
        url: `${endpoint.url}/v1/?k=1`,
        auth: { type: 'bearer', token: 'tok' },
        headers: { 'X-Team': 'a' },
        signing_secret,
      },
      config: {
        method: 'PUT',
        path: '/users/${{ record.user }}?type=${{ item.type }}',
        headers: { 'X-Id': '${{ payload.id }}' },
      },
      transform: { map: { user: 'payload.name', id: 'payload.id' } },
    });
    await sync.emit('{"type":"a&b","data":{"name":"x/y z?#","id":9007199254740993}}');
    await sync.drained();

    const [{ method, path, headers, raw }] = endpoint.requests;
    expect([method, path, raw]).toEqual([
      'PUT',
      '/v1/users/x%2Fy%20z%3F%23?k=1&type=a%26b',
      '{"user":"x/y z?#","id":9007199254740993}',
    ]);
    expect(headers).toMatchObject({ authorization: 'Bearer tok', 'x-team': 'a', 'x-id': '9007199254740993' });
    expect(headers['idempotency-key']).toBe(headers['webhook-id']);
    expect(new Webhook(signing_secret).verify(raw, headers)).toHaveProperty('user');
  });

  it('lets no item value leave the base URL or add a header', async () => {
    const endpoint = await startEndpoint();
    const config = { path: '/users/${{ payload.user }}/notes', headers: { 'X-Note': '${{ payload.note }}' } };
    const sync = await webhookSync(system, endpoint, { config });
    await sync.emit(
      [
        { user: '..', note: '' },
        { user: '../..', note: '' },
        { user: 'a', note: 'x\r\nX-Admin: 1' },
      ].map((data) => ({ data })),
    );
    await sync.drained(3);
    expect((await sync.ledger()).map(({ error }) => error.code)).toEqual([
      'path_outside_base',
      'path_outside_base',
      'invalid_header',
    ]);
    expect(endpoint.requests).toEqual([]);
  });

  it('sends nothing for an empty path segment, and hides a secret of the URL that an error echoes', async () => {
    const endpoint = await startEndpoint(({ path }) => [404, {}, `Cannot POST ${path}`]);
    const connection = { url: `${endpoint.url}/h?sig=canary%2Bab%2Fcd%3D` };
    const sync = await webhookSync(system, endpoint, { connection, config: { path: '/o/${{ record.v }}' } });
    await sync.emit([change('a', ''), change('b', 'b')]);
    await sync.drained(2);
    expect((await sync.ledger()).map(({ error }) => error)).toMatchObject([
      { code: 'invalid_path' },
      { message: expect.stringMatching(/o\/b\?sig=\*\*\*$/) },
    ]);
  });

  it('gives each change its own delivery key, also a to b to a, and skips deletes', async () => {
    const endpoint = await startEndpoint();
    const sync = await webhookSync(system, endpoint);
    await sync.emit([change('r', 'a'), change('r', 'b'), change('r', 'a'), { op: 'delete', key: 'r' }]);
    await sync.drained();
    expect(endpoint.accepted.map(({ v }) => v)).toEqual(['a', 'b', 'a']);
    expect(new Set(endpoint.requests.map(({ key }) => key)).size).toBe(3);
  });

  it('classifies each answer, and follows no redirect', async () => {
    const endpoint = await startEndpoint(({ body }) =>
      body.v === 'drop' ? 'drop' : [body.v, { location: '/elsewhere' }, 'why'],
    );
    const sync = await webhookSync(system, endpoint, { retry: { base: '1h' } });
    await sync.emit([204, 302, 404, 408, 422, 500, 503, 'drop'].map((v) => change(`${v}`, v)));
    await sync.until({ phase: 'active', delivered: 1, ledger: { dead: 3, retrying: 4 } });
    const ledger = await sync.ledger({ state: 'dead' });
    expect(ledger.map(({ error }) => error.code)).toEqual(['http_302', 'http_404', 'http_422']);
    expect(ledger[2].error.message).toContain('why');
    expect(endpoint.requests).toHaveLength(8);
  });

  it('waits out a 429 across a restart, and does not count it as an attempt', async () => {
    const endpoint = await startEndpoint(() =>
      endpoint.requests.length === 1 ? [429, { 'retry-after': '4' }] : 200,
    );
    const sync = await webhookSync(system, endpoint, { retry: { max_attempts: 1 } });
    await sync.emit([change('a')]);
    await sync.until({ ledger: { waiting: 1 } });
    expect(await sync.ledger()).toMatchObject([{ reason: 'rate_limited', attempts: 0 }]);
    await system.workers[0].end('SIGTERM');
    await system.revive();
    await sync.drained();
    const [first, second] = endpoint.requests;
    expect(second.at - first.at).toBeGreaterThanOrEqual(3990);
  });

  it('blocks on a 401, and goes on when the connection is corrected', async () => {
    const endpoint = await startEndpoint(({ headers }) =>
      headers.authorization === 'Bearer right' ? 200 : [401, {}, headers.authorization],
    );
    const sync = await webhookSync(system, endpoint, {
      connection: { auth: { type: 'bearer', token: 'wrong-canary' } },
    });
    await sync.emit(changes(300));
    const status = await sync.until({
      phase: 'blocked',
      lag: 300,
      last_error: { code: 'credentials_refused' },
    });
    expect(JSON.stringify(status)).not.toContain('wrong-canary');
    expect(await sync.ledger()).toEqual([]);

    await system.client.apply([
      {
        kind: 'connection',
        name: sync.name,
        type: 'http',
        url: endpoint.url,
        auth: { type: 'bearer', token: 'right' },
      },
    ]);
    expect(await sync.drained()).toMatchObject({ delivered: 300 });
  });

  it('keeps to the concurrency of its connection, and cuts a slow page short without ledger rows', async () => {
    let [open, most] = [0, 0];
    const endpoint = await startEndpoint(async () => {
      most = Math.max(most, ++open);
      await new Promise((resolve) => setTimeout(resolve, 20));
      open--;
      return 200;
    });
    const sync = await webhookSync(system, endpoint, { connection: { concurrency: 3 } });
    await sync.emit(changes(200));
    await sync.drained();
    expect([most, endpoint.requests.length]).toEqual([3, 200]);
    expect(await sync.ledger({ state: 'resolved' })).toEqual([]);
  });

  it('keeps to a rate limit across sink hosts', async () => {
    await system.replica('sink');
    const endpoint = await startEndpoint();
    const sync = await webhookSync(system, endpoint, { connection: { rate_limit: '40/s' } });
    const twin = { ...sync.document, name: `${sync.name}_twin` };
    await system.client.apply([twin]);
    await sync.emit(changes(50));
    await Promise.all([sync.drained(), system.drained(twin.name)]);
    await system.command(twin.name, 'delete');
    expect(endpoint.requests).toHaveLength(100);
    expect(endpoint.requests.at(-1).at - endpoint.requests[0].at).toBeGreaterThan(2200);
  });
});

describe.each(['http', 'http.once'])('an outage of an %s destination', (port) => {
  it.each(['refuses connections', 'answers 503'])(
    'that %s degrades the drive, fills no ledger, and heals',
    async (how) => {
      const endpoint = await startEndpoint(() => (how === 'answers 503' ? 503 : 200));
      const sync = await webhookSync(system, endpoint, { port });
      if (how === 'refuses connections') await endpoint.close();
      await sync.emit(changes(2000));
      await sync.until({
        phase: 'degraded',
        lag: 2000,
        ledger: { retrying: 0, waiting: 0, uncertain: 0, dead: 0 },
      });

      endpoint.answer = () => 200;
      if (how === 'refuses connections') await endpoint.listen();
      await sync.drained();
      expect(endpoint.accepted).toHaveLength(2000);
      expect(new Set(endpoint.accepted.map(({ key }) => key)).size).toBe(2000);
      expect(await sync.ledger({ state: 'resolved' })).toEqual([]);
    },
  );
});

it.each([4000, 50])(
  'does not let a run of failing records stop the rest, in pages of %i',
  async (page_size) => {
    const endpoint = await startEndpoint(({ body }) => (body.v === 'bad' ? 503 : 200));
    const sync = await webhookSync(system, endpoint, { retry: { base: '1h' }, round: { page_size } });
    await sync.emit([...range(300).map((n) => change(`bad${n}`, 'bad')), ...changes(50)]);
    await sync.until({ phase: 'active', lag: 0, delivered: 50, ledger: { retrying: 300 } });
  },
);

describe('the http.once sink', () => {
  it('leaves a write whose reply is lost uncertain, and sends it again only when it is named', async () => {
    const endpoint = await startEndpoint(({ body }) => (body.v === 'lost' ? 'drop' : 200));
    const sync = await webhookSync(system, endpoint, { port: 'http.once', retry: QUICK });
    await sync.emit([
      change('a', 'lost'),
      change('a', 'next'),
      change('b', 'lost'),
      change('b', 'next'),
      change('c'),
    ]);
    await sync.until({ lag: 0, delivered: 1, ledger: { uncertain: 2, waiting: 2 } });

    await system.workers[0].end('SIGTERM');
    await system.revive();
    expect(await sync.command('replay')).toMatchObject({ outcome: { replayed: 0 } });
    await sync.emit([change('d')]);
    await sync.until({ delivered: 2, ledger: { uncertain: 2, waiting: 2 } });
    expect(endpoint.requests).toHaveLength(4);

    endpoint.answer = () => 200;
    expect(await sync.command('discard', { keys: ['a'] })).toMatchObject({ outcome: { discarded: 1 } });
    expect(await sync.command('replay', { keys: ['b'] })).toMatchObject({ outcome: { replayed: 1 } });
    await sync.drained();
    expect(sent(endpoint, 'a').map(({ body }) => body.v)).toEqual(['lost', 'next']);
    const [first, again, next] = sent(endpoint, 'b');
    expect([again.key, next.body.v]).toEqual([first.key, 'next']);
  });

  it('retries only what was certainly not applied', async () => {
    const endpoint = await startEndpoint(({ body }) =>
      sent(endpoint, body.key).length > 1 ? 200 : body.v || gate().opened,
    );
    const sync = await webhookSync(system, endpoint, {
      port: 'http.once',
      retry: QUICK,
      connection: { timeout: '300ms' },
    });
    await sync.emit([503, 500, 504, 0].map((v) => change(`${v}`, v)));
    await sync.until({ delivered: 1, ledger: { uncertain: 3, retrying: 0, waiting: 0 } });
    expect((await sync.ledger()).map(({ error }) => error.code)).toEqual(['http_500', 'http_504', 'timeout']);
  });

  it('has its intent in the ledger before the request leaves, and none after it is confirmed', async () => {
    let seen;
    const endpoint = await startEndpoint(async () => ((seen = await sync.ledger()), 200));
    const sync = await webhookSync(system, endpoint, { port: 'http.once' });
    await sync.emit([change('a')]);
    await sync.drained();
    expect(seen).toMatchObject([
      { delivery_key: endpoint.requests[0].key, state: 'waiting', reason: 'in_flight' },
    ]);
    expect(await sync.ledger({ state: 'resolved' })).toEqual([]);
  });

  it('loses no answer and repeats nothing when it is paused and resumed under load', async () => {
    const endpoint = await startEndpoint();
    const sync = await webhookSync(system, endpoint, { port: 'http.once' });
    await sync.emit(range(3000).map((n) => change(`k${n % 50}`, n)));
    for (const command of range(12).map((n) => (n % 2 ? 'resume' : 'pause'))) {
      const before = endpoint.requests.length;
      await sync.command(command);
      if (command === 'resume' && before < 3000)
        await expect.poll(() => endpoint.requests.length, { interval: 1 }).toBeGreaterThan(before);
    }
    await sync.drained();
    expect(endpoint.requests).toHaveLength(3000);
    expect(sent(endpoint, 'k7').map(({ body }) => body.v)).toEqual(range(60).map((n) => 7 + 50 * n));
  });
});
