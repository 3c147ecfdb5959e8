import { unescape } from 'node:querystring';
import { Webhook } from 'standardwebhooks';
import { durationSchema } from '#documents/domain/duration';
import type { Path } from '#documents/domain/finding';
import { closedObject, type Schema } from '#documents/domain/schema';
import type { JsonObject } from '#expression/json';
import { checkUrl, type ConnectionType } from './connection-type.js';
import { basicAuthorization, checkHeader, isHeaderValue, succeeds } from './domain/headers.js';
import { MASK, maskUrl } from './domain/masking.js';
import { HttpClient, type HttpDocument, type OAuth } from './http-client.js';
import { clientAuthorization, ClientCredentials } from './oauth.js';
import { intervalOf } from './rate-limit.js';

const text = { type: 'string', minLength: 1 };
const PROTOCOLS = ['http:', 'https:'];
const OAUTH = ['oauth2', 'oauth2_client_credentials'];
const isOAuth = (auth: HttpDocument['auth']): auth is OAuth => OAUTH.includes(auth?.type ?? '');
const authOf = (
  types: string[],
  required: Record<string, Schema>,
  optional: Record<string, Schema> = {},
) => ({
  if: { properties: { type: { enum: types } }, required: ['type'] },
  // oxlint-disable-next-line unicorn/no-thenable -- a JSON Schema keyword
  then: closedObject({ type: text, ...required, ...optional }, Object.keys(required)),
});

export const httpConnection: ConnectionType<HttpDocument> = {
  type: 'http',
  properties: {
    url: { type: 'string', description: 'The base of every request.' },
    headers: {
      type: 'object',
      additionalProperties: { type: 'string' },
      description: 'Sent with every request, and kept secret.',
    },
    auth: {
      type: 'object',
      properties: { type: { enum: ['bearer', 'basic', ...OAUTH] } },
      required: ['type'],
      allOf: [
        authOf(['bearer'], { token: text }),
        authOf(['basic'], { username: text, password: { type: 'string' } }),
        authOf(
          OAUTH,
          { token_url: text, client_id: text, client_secret: text },
          { scope: { type: ['string', 'array'], items: text }, audience: text, resource: text },
        ),
      ],
    },
    signing_secret: {
      ...text,
      description: 'A Standard Webhooks secret: base64, optionally after "whsec_".',
    },
    rate_limit: { type: ['number', 'string'], description: 'Requests a second, or such as "600/1m".' },
    concurrency: {
      type: 'integer',
      minimum: 1,
      maximum: 1000,
      description: 'Requests in flight from each sink replica. 64 by default.',
    },
    timeout: { ...durationSchema, description: 'For one request. 30s by default.' },
  },
  required: ['url'],

  validate({ url, headers = {}, auth, signing_secret, rate_limit }) {
    const findings = checkUrl(url, PROTOCOLS, 'https://host/base');
    const refuse = (path: Path, message: string) => findings.push({ path, code: 'invalid_value', message });
    for (const [name, value] of Object.entries(headers)) findings.push(...checkHeader(name, value));
    if (auth?.type === 'bearer' && !isHeaderValue(auth.token)) {
      refuse(['auth', 'token'], 'holds a line break or another character that a header cannot carry');
    }
    if (isOAuth(auth)) {
      for (const { message } of checkUrl(auth.token_url, PROTOCOLS, 'https://host/oauth/token'))
        refuse(['auth', 'token_url'], message);
    }
    if (signing_secret !== undefined && !succeeds(() => new Webhook(signing_secret))) {
      refuse(['signing_secret'], 'must be base64, optionally after "whsec_"');
    }
    if (rate_limit !== undefined && Number.isNaN(intervalOf(rate_limit))) {
      refuse(['rate_limit'], 'must be a number of requests a second, or such as "10/s" or "600/1m"');
    }
    return findings;
  },

  mask(document) {
    const { headers, auth, signing_secret } = document;
    const { masked: url, secrets } = maskUrl(document.url);
    const masked: JsonObject = { url };
    if (headers) masked.headers = Object.fromEntries(Object.keys(headers).map((name) => [name, MASK]));
    if (isOAuth(auth)) {
      const endpoint = maskUrl(auth.token_url);
      const inForm = new URLSearchParams({ '': auth.client_secret }).toString().slice(1);
      masked.auth = { ...auth, token_url: endpoint.masked, client_secret: MASK };
      secrets.push(...endpoint.secrets, auth.client_secret, inForm, clientAuthorization(auth));
    } else if (auth) masked.auth = { ...auth, [auth.type === 'bearer' ? 'token' : 'password']: MASK };
    if (signing_secret) masked.signing_secret = MASK;
    const password = auth?.type === 'basic' ? auth.password : undefined;
    const others = [password, authorizationOf(document), signing_secret, ...Object.values(headers ?? {})];
    return { masked, secrets: [...secrets, ...others.filter((secret) => secret !== undefined)] };
  },

  open(document, context) {
    const { auth } = document;
    const authorization = isOAuth(auth)
      ? new ClientCredentials(document, auth, context)
      : authorizationOf(document);
    return new HttpClient(document, authorization, context);
  },
};

function authorizationOf({ auth, url }: HttpDocument): string | undefined {
  if (auth?.type === 'bearer') return `Bearer ${auth.token}`;
  const { username, password } = new URL(url);
  const pair =
    auth?.type === 'basic'
      ? `${auth.username}:${auth.password}`
      : (username || password) && unescape(`${username}:${password}`);
  return pair ? basicAuthorization(pair) : undefined;
}
