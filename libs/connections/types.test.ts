import { expect, it } from 'vitest';
import { checkConnection, typeOf } from './types.js';

const url = 'http://127.0.0.1:1';
const connection = (fields) => ({ kind: 'connection', name: 'c', type: 'http', url, ...fields });
const oauth = { type: 'oauth2', token_url: `${url}/token`, client_id: 'id', client_secret: 'new' };

it.each([
  ['headers', { headers: { Authorization: '***', 'X-Version': '2' } }],
  ['url', { url: `${url}/hooks/***?channel=new` }],
  ['url', { url: `${url}/?key=***&channel=new` }],
  ['url', { type: 'postgres', url: 'postgres://user:***@127.0.0.1:1/shop?connect_timeout=5' }],
  ['url', { type: 'nats', url: 'nats://***@127.0.0.1:1,nats://new@127.0.0.1:2' }],
  ['auth', { auth: { ...oauth, token_url: `${url}/token?tenant=***` } }],
  ['auth', { auth: { ...oauth, token_url: `${url}/token?tenant=new`, client_secret: '***' } }],
])('refuses a mask that is left in %s beside a new secret: %j', (field, fields) => {
  expect(checkConnection(connection(fields))).toMatchObject([{ path: [field], code: 'masked_secret' }]);
});

it.each([
  { headers: { Authorization: 'a***b' } },
  { auth: { type: 'basic', username: 'user', password: 'a:***' } },
  { url: 'http://user:***a@127.0.0.1:1' },
])('takes a secret that only has asterisks in it: %j', (fields) => {
  expect(checkConnection(connection(fields))).toEqual([]);
});

it.each([
  ['?canary', '?***'],
  ['?a=canary&canary&port=1&a=canary', '?a=***&***&port=1&a=***'],
])('shows the query %s as %s', (query, shown) => {
  const document = connection({ url: `${url}/${query}` });
  const { masked, secrets } = typeOf(document).mask(document);
  expect(masked.url).toBe(`${url}/${shown}`);
  expect(secrets).toContain('canary');
  expect(checkConnection({ ...document, ...masked })).toMatchObject([{ code: 'masked_secret' }]);
});
