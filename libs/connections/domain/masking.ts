import { unescape } from 'node:querystring';
import type { Json } from '#expression/json';

export const MASK = '***';

/** Shorter values, such as a header's "v2", are too common in ordinary text to be hidden there. */
const SHORTEST_SECRET = 4;
/** Many webhook URLs carry their token as a long path segment. */
const TOKEN_SEGMENT = /[^/]{20,}/g;
const PUBLIC_PARAMETERS = new Set(['sslmode', 'host', 'port', 'user', 'application_name']);
const MASK_IN_URL = /[/:=?&]\*{3}(?:$|[/:@?&,])/;

/** A URL fit to be shown, and the secrets that were taken out of it. */
export function maskUrl(text: string): { masked: string; secrets: string[] } {
  const url = new URL(text);
  const isHttp = url.protocol.startsWith('http');
  const secrets: string[] = [];
  const hide = (secret: string) => {
    secrets.push(secret, unescape(secret), encodeURIComponent(secret));
    return MASK;
  };
  if (isHttp && url.username) url.username = hide(url.username);
  if (url.password) url.password = hide(url.password);
  if (isHttp) url.pathname = url.pathname.replaceAll(TOKEN_SEGMENT, hide);
  const hideParameter = (pair: string) => {
    const [name] = [...new URLSearchParams(pair).keys()] as [string];
    if (PUBLIC_PARAMETERS.has(name)) return pair;
    // Without a "=", the whole of it is the value.
    const valueAt = pair.indexOf('=') + 1;
    secrets.push(unescape(pair.slice(valueAt).replaceAll('+', ' ')));
    return pair.slice(0, valueAt) + hide(pair.slice(valueAt));
  };
  url.search = url.search.slice(1).split('&').filter(Boolean).map(hideParameter).join('&');
  return { masked: url.href, secrets };
}

/** Whether a text in the value is the mask, or is a URL of which a whole part is. */
export function holdsMask(value: Json): boolean {
  if (typeof value === 'string') return value === MASK || (value.includes('://') && MASK_IN_URL.test(value));
  return typeof value === 'object' && value !== null && Object.values(value).some(holdsMask);
}

/** Removes secrets from text that a destination or a driver wrote, which may echo them. */
export function scrubber(secrets: readonly string[], shortest = SHORTEST_SECRET): (text: string) => string {
  const forms = secrets.flatMap((secret) => [
    secret,
    JSON.stringify(secret).slice(1, -1),
    secret.split(' ').at(-1)!,
  ]);
  const longestFirst = [...new Set(forms)]
    .filter(({ length }) => length >= shortest)
    .sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((scrubbed, secret) => scrubbed.replaceAll(secret, MASK), text);
}
