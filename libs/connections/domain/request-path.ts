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
