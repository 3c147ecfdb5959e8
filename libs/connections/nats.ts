import { unescape } from 'node:querystring';
import {
  type Authenticator,
  credsAuthenticator,
  nkeyAuthenticator,
  tokenAuthenticator,
  usernamePasswordAuthenticator,
} from '@nats-io/transport-node';
import type { JsonObject } from '#expression/json';
import { checkUrl, type ConnectionType } from './connection-type.js';
import { succeeds } from './domain/headers.js';
import { MASK, maskUrl } from './domain/masking.js';
import { NatsClient } from './nats-client.js';

const SECRETS = ['password', 'token', 'creds', 'nkey'] as const;

type NatsDocument = { name: string; url: string; user?: string } & {
  [field in (typeof SECRETS)[number]]?: string;
};

const text = { type: 'string', minLength: 1 };
const urlsOf = ({ url }: NatsDocument) => url.split(',').map((each) => each.trim());

export const natsConnection: ConnectionType<NatsDocument> = {
  type: 'nats',
  properties: {
    url: { type: 'string', description: 'A nats: or tls: URL, or those of a cluster with commas between.' },
    user: text,
    password: text,
    token: text,
    creds: { ...text, description: 'The text of a .creds file.' },
    nkey: { ...text, description: "A user's NKey seed." },
  },
  required: ['url'],

  validate(document) {
    const urls = urlsOf(document);
    const [wrong] = urls.flatMap((url) => checkUrl(url, ['nats:', 'tls:'], 'nats://host:4222'));
    if (wrong) return [wrong];
    const refuse = (field: string, message: string) => [{ path: [field], code: 'invalid_value', message }];
    if (urls.some((url) => !new URL(url).hostname)) return refuse('url', 'must name a host');
    if (document.user && !document.password) return refuse('user', 'needs a "password"');
    if (document.password && !document.user) return refuse('password', 'needs a "user"');
    const given = SECRETS.filter((field) => document[field] !== undefined);
    const [field, other] = new URL(urls[0]!).username ? ['url', ...given] : given;
    if (other) return refuse(other, `cannot be used with the credentials in "${field}"; keep one of them`);
    if (!field || document[field as 'url'] === MASK || succeeds(() => authenticatorOf(document)!('nonce')))
      return [];
    return refuse(
      field,
      field === 'creds'
        ? 'must be the text of a .creds file, not its path'
        : 'must be a seed, which starts with SU',
    );
  },

  mask(document) {
    const secrets: string[] = [];
    const urls = urlsOf(document).map((each) => {
      const url = new URL(each);
      if (url.username && !url.password) {
        secrets.push(url.username, unescape(url.username));
        url.username = MASK;
      }
      const hidden = maskUrl(url.href);
      secrets.push(...hidden.secrets);
      return hidden.masked;
    });
    const masked: JsonObject = { url: urls.join(',') };
    for (const field of SECRETS) {
      const secret = document[field];
      if (secret === undefined) continue;
      masked[field] = MASK;
      secrets.push(secret, ...(secret.match(/[\w.-]{50,}/g) ?? []));
    }
    return { masked, secrets };
  },

  open(document, { scrub }) {
    const urls = urlsOf(document).map((url) => new URL(url));
    return new NatsClient(document.name, scrub, {
      servers: urls.map(({ host }) => host),
      tls: urls.some(({ protocol }) => protocol === 'tls:') ? {} : undefined,
      authenticator: authenticatorOf(document),
    });
  },
};

function authenticatorOf(document: NatsDocument): Authenticator | undefined {
  const { user, password, token, creds, nkey } = document;
  if (creds) return credsAuthenticator(Buffer.from(`${creds}\n`));
  if (nkey) return nkeyAuthenticator(Buffer.from(nkey.trim()));
  if (token) return tokenAuthenticator(token);
  if (user) return usernamePasswordAuthenticator(user, password);
  const url = new URL(urlsOf(document)[0]!);
  if (url.password) return usernamePasswordAuthenticator(unescape(url.username), unescape(url.password));
  return url.username ? tokenAuthenticator(unescape(url.username)) : undefined;
}
