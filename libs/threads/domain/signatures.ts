import { createHmac, timingSafeEqual } from 'node:crypto';
import { type Json, memberOf } from '#expression/json';

/** With names in lower case. */
export type Headers = Record<string, string>;

/** What a delivery's headers say about its body. Every scheme signs `prefix` and the body with HMAC-SHA256. */
export interface Claim {
  prefix: string;
  /** Several while a sender rotates its secret. */
  signatures: Buffer[];
  /** In epoch seconds. Null for a scheme that signs no time. */
  signedAt: number | null;
}

export interface Scheme {
  claim(headers: Headers): Claim | null;
  /** Null for a secret that the scheme cannot have given. */
  key(secret: string): Buffer | null;
  /** The sender's name for the event, which a redelivery repeats. */
  id(headers: Headers, body: Json): Json | undefined;
  type(headers: Headers, body: Json): Json | undefined;
}

export const TOLERANCE_SECONDS = 300;
const DIGEST_BYTES = 32;
const BASE64 = /^[A-Za-z0-9+/]{2,}={0,2}$/;

const valuesAfter = (label: string, parts: string[]) =>
  parts.flatMap((part) => (part.startsWith(label) ? [part.slice(label.length)] : []));

function claimOf(prefix: string, texts: string[], encoding: BufferEncoding, time: string | null) {
  const signatures = texts
    .map((text) => Buffer.from(text, encoding))
    .filter((each) => each.length === DIGEST_BYTES);
  if (signatures.length === 0 || (time !== null && !/^\d{1,15}$/.test(time))) return null;
  return { prefix, signatures, signedAt: time === null ? null : Number(time) };
}

/** Svix, which many senders use, gives the same three headers its own prefix. */
const standardHeader = (headers: Headers, name: string) =>
  headers[`webhook-${name}`] ?? headers[`svix-${name}`] ?? '';

export const SCHEMES = {
  standard: {
    claim(headers) {
      const [id, time] = [standardHeader(headers, 'id'), standardHeader(headers, 'timestamp')];
      const signatures = valuesAfter('v1,', standardHeader(headers, 'signature').split(' '));
      return id ? claimOf(`${id}.${time}.`, signatures, 'base64', time) : null;
    },
    key(secret) {
      const encoded = secret.replace(/^whsec_/, '');
      return BASE64.test(encoded) ? Buffer.from(encoded, 'base64') : null;
    },
    id: (headers) => standardHeader(headers, 'id'),
    type: (_, body) => memberOf(body, 'type'),
  },
  github: {
    claim: (headers) =>
      claimOf('', valuesAfter('sha256=', [headers['x-hub-signature-256'] ?? '']), 'hex', null),
    key: (secret) => Buffer.from(secret),
    id: (headers) => headers['x-github-delivery'],
    type: (headers) => headers['x-github-event'],
  },
  stripe: {
    claim(headers) {
      const parts = (headers['stripe-signature'] ?? '').split(',').map((part) => part.trim());
      const [time = ''] = valuesAfter('t=', parts);
      return claimOf(`${time}.`, valuesAfter('v1=', parts), 'hex', time);
    },
    key: (secret) => Buffer.from(secret),
    id: (_, body) => memberOf(body, 'id'),
    type: (_, body) => memberOf(body, 'type'),
  },
} satisfies Record<string, Scheme>;

export type SchemeName = keyof typeof SCHEMES;

/** A claim of any scheme. Without one, a request can be refused before its body or its thread is read. */
export function anyClaim(headers: Headers): Claim | null {
  return Object.values(SCHEMES).reduce<Claim | null>((found, scheme) => found ?? scheme.claim(headers), null);
}

export function isSignedWith(key: Buffer, { prefix, signatures }: Claim, body: Uint8Array): boolean {
  // Node gives a header's bytes as Latin-1.
  const expected = createHmac('sha256', key).update(prefix, 'latin1').update(body).digest();
  return signatures.some((signature) => timingSafeEqual(signature, expected));
}

export function isFresh({ signedAt }: Claim, now: number): boolean {
  return signedAt === null || Math.abs(now / 1000 - signedAt) <= TOLERANCE_SECONDS;
}
