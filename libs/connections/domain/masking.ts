import { unescape } from 'node:querystring';

export const MASK = '***';

/** Shorter values, such as a header's "v2", are too common in ordinary text to be hidden there. */
const SHORTEST_SECRET = 4;
/** Many webhook URLs carry their token as a long path segment. */
const TOKEN_SEGMENT = /[^/]{20,}/g;
const PUBLIC_PARAMETERS = new Set(['sslmode', 'host', 'port', 'user', 'application_name']);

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
  for (const pair of url.search.slice(1).split('&').filter(Boolean)) {
    const [name] = [...new URLSearchParams(pair).keys()] as [string];
    const value = pair.slice(pair.indexOf('=') + 1);
    if (!PUBLIC_PARAMETERS.has(name)) secrets.push(unescape(value.replaceAll('+', ' ')));
    if (!PUBLIC_PARAMETERS.has(name)) url.searchParams.set(name, hide(value));
  }
  return { masked: url.href, secrets };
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
