import { afterEach, expect, it, vi } from 'vitest';
import { outcomeOfResult } from '#connections/http-result';
import { checkConnection, typeOf } from '#connections/types';
import { gate, json, startEndpoint } from '../support/endpoint.js';
import { openHttp } from '../support/http-client.js';
import { range } from '../support/syncs.js';

const SECRET = 'client secret/+=é';
const REQUEST = { method: 'GET', path: '/', headers: {}, body: null, idempotencyKey: null };
afterEach(() => vi.useRealTimers());

async function setUp(auth = {}) {
  const valid = new Set();
  const issue = () => {
    const token = `issued-token-${issuer.requests.length}`;
    valid.add(`Bearer ${token}`);
    return json({ access_token: token, expires_in: '600' });
  };
  const issuer = await startEndpoint(issue);
  const api = await startEndpoint(({ headers: { authorization } }) =>
    valid.has(authorization) ? 200 : json({ bad: authorization }, {}, 401),
  );
  const client = openHttp({
    url: api.url,
    headers: { 'x-key': 'for-the-api' },
    auth: {
      type: 'oauth2',
      token_url: `${issuer.url}/token`,
      client_id: 'id',
      client_secret: SECRET,
      ...auth,
    },
  });
  const send = async (call = {}) =>
    outcomeOfResult(
      client,
      await client.send(REQUEST, { stop: new AbortController().signal, timeLeftMs: () => 20_000, ...call }),
    );
  const sendMany = async () =>
    new Set((await Promise.all(range(30).map(() => send()))).map(({ status }) => status));
  return { valid, issue, issuer, api, send, sendMany };
}

const skip = (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);
const DELIVERED = new Set(['delivered']);

it('shares one token, and fetches the next before it expires or when it is refused', async () => {
  const { valid, issuer, api, sendMany } = await setUp({ scope: ['read', 'write'], audience: 'shop' });
  expect(await sendMany()).toEqual(DELIVERED);
  expect(issuer.requests).toMatchObject([{ method: 'POST', path: '/token' }]);
  const [{ body, headers }] = issuer.requests;
  expect(body).toEqual({ grant_type: 'client_credentials', scope: 'read write', audience: 'shop' });
  expect(decodeURIComponent(atob(headers.authorization.slice(6)))).toBe(`id:${SECRET}`);
  expect(headers['x-key']).toBeUndefined();

  for (const [seconds, fetches] of [
    [500, 1],
    [50, 2],
  ]) {
    skip(seconds);
    await sendMany();
    expect(issuer.requests).toHaveLength(fetches);
  }
  expect(api.accepted).toHaveLength(api.requests.length);
  for (const fetches of [3, 4]) {
    valid.clear();
    expect(await sendMany()).toEqual(DELIVERED);
    expect(issuer.requests).toHaveLength(fetches);
  }
});

it('blocks when a new token is refused too, and repeats neither', async () => {
  const { issuer, api, send } = await setUp();
  api.answer = () =>
    json(
      api.requests.map(({ headers }) => headers.authorization.slice(7)),
      {},
      401,
    );
  const fault = await send().catch((error) => error);
  expect(fault).toMatchObject({ phase: 'blocked', code: 'credentials_refused' });
  expect(fault.message).toContain('["***","***"]');
  expect([issuer.requests.length, api.requests.length]).toEqual([2, 2]);
});

it('sends the client in the body to a server that takes it only there', async () => {
  const { valid, issue, issuer, send } = await setUp();
  issuer.answer = ({ body, headers }) =>
    body.client_secret === SECRET && !headers.authorization ? issue() : 400;
  await send();
  valid.clear();
  expect((await send()).status).toBe('delivered');
  expect(issuer.requests.map(({ status }) => status)).toEqual([400, 200, 200]);
});

const echo =
  (status) =>
  ({ raw, headers }) =>
    json(
      { error: 'invalid_client', error_description: `${SECRET} ${raw} ${headers.authorization}` },
      {},
      status,
    );

it.each([
  ['refuses the client', echo(401), 'blocked', '401 Unauthorized: invalid_client'],
  ['redirects', () => [302, { location: '/elsewhere' }], 'blocked', 'redirects are not followed'],
  ['fails', echo(503), 'degraded', '503'],
  ['is rate limited', () => 429, 'degraded', '429'],
  ['gives no token', () => [200, {}, 'access_token=secret-in-a-form'], 'degraded', 'gave no "access_token"'],
  ['drops the request', () => 'drop', 'degraded', 'did not answer'],
  ['is down', null, 'degraded', 'cannot be reached: connect ECONNREFUSED'],
])('stops the drive while the token endpoint %s', async (_, answer, phase, words) => {
  const { issue, issuer, api, send } = await setUp();
  if (answer) issuer.answer = answer;
  else await issuer.close();
  const fault = await send().catch((error) => error);
  expect(fault).toMatchObject({ phase, message: expect.stringContaining(words) });
  expect(fault.message).not.toMatch(/secret|Basic \w/);
  expect(api.requests).toEqual([]);
  if (!answer) await issuer.listen();
  issuer.answer = issue;
  expect((await send()).status).toBe('delivered');
});

it('keeps to a token that is still good while the next cannot be had', async () => {
  const { issuer, send } = await setUp();
  await send();
  issuer.answer = () => 503;
  skip(550);
  expect((await send()).status).toBe('delivered');
  skip(60);
  await expect(send()).rejects.toMatchObject({ phase: 'degraded', code: 'token_unavailable' });
});

it('waits for a token no longer than its deadline, and leaves the fetch to the next request', async () => {
  const { issue, issuer, send } = await setUp();
  const { opened, open } = gate();
  issuer.answer = () => opened.then(issue);
  expect(await send({ timeLeftMs: () => 20 })).toEqual({ status: 'waiting', reason: 'not_sent' });
  open();
  expect((await send()).status).toBe('delivered');
  expect(issuer.requests).toHaveLength(1);
});

it.each(['oauth2', 'oauth2_client_credentials'])('checks and masks the auth type %s', (type) => {
  const auth = { type, token_url: 'http://127.0.0.1:1/token', client_id: 'id', client_secret: SECRET };
  const document = { kind: 'connection', name: 'c', type: 'http', url: 'http://127.0.0.1:1', auth };
  const faults = (change) =>
    checkConnection({ ...document, auth: { ...auth, ...change } }).map(({ code }) => code);
  expect(typeOf(document).mask(document).masked.auth).toEqual({ ...auth, client_secret: '***' });
  expect([{}, { token_url: '/token' }, { scopes: 'a' }, { client_secret: '***' }].map(faults)).toEqual([
    [],
    ['invalid_value'],
    ['unknown_key'],
    ['masked_secret'],
  ]);
});
