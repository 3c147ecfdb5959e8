/** A segment that a server would read as "here" or "up", however it is spelt, or an escaped way up. */
const DOT_SEGMENT = /(?:^|\/|\\|%2f|%5c)(?:\.|%2e){1,2}(?:$|\/|\\|%2f|%5c|;)/i;

/** The path and query of a request under a base URL, or null if `path` would lead outside it. */
export function requestPath(base: URL, path: string): string | null {
  const queryAt = path.indexOf('?');
  const route = queryAt < 0 ? path : path.slice(0, queryAt);
  if (DOT_SEGMENT.test(route)) return null;
  const joined =
    route === '' ? base.pathname : `${base.pathname.replace(/\/$/, '')}/${route.replace(/^\/+/, '')}`;
  const query = [base.search.slice(1), queryAt < 0 ? '' : path.slice(queryAt + 1)].filter(Boolean).join('&');
  return (query ? `${joined}?${query}` : joined)
    .toWellFormed()
    .replaceAll(/[^\x21-\x7e]+|[#\\]/gu, encodeURIComponent);
}

/** Shorter values of a connection, such as a header's version date, may stand in a link by chance. */
const SHORTEST_ECHO = 20;

/**
 * Where a link in the answer to `from` leads, as a path under the base; null if it leads outside. It holds nothing of
 * the base, and no parameter that only echoes a credential, so it may be stored.
 */
export function linkedPath(
  base: URL,
  from: string,
  link: string,
  isSecret: (text: string) => boolean,
): string | null {
  const url = URL.parse(link, base.origin + requestPath(base, from));
  if (url?.origin !== base.origin || url.protocol !== base.protocol) return null;
  const root = base.pathname.replace(/\/$/, '');
  if (url.pathname !== base.pathname && !url.pathname.startsWith(`${root}/`)) return null;
  const route = url.pathname === base.pathname ? '' : url.pathname.slice(root.length);
  const path = withoutParameters(
    route + url.search,
    (name, value) => base.searchParams.has(name) || (value.length >= SHORTEST_ECHO && isSecret(value)),
  );
  return requestPath(base, path) === null ? null : path;
}

/** The other parameters stay exactly as they are written, since a server may have signed them. */
export function withoutParameters(path: string, drops: (name: string, value: string) => boolean): string {
  const [route, ...query] = path.split('?');
  const kept = query
    .join('?')
    .split('&')
    .filter((pair) => [...new URLSearchParams(pair)].some(([name, value]) => !drops(name, value)));
  return kept.length > 0 ? `${route}?${kept.join('&')}` : route!;
}
