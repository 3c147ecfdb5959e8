import { useSyncExternalStore } from 'react';

/* The whole address, query included, lies in the fragment, so the server has one page and works under any path. */

function subscribe(listener: () => void): () => void {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}

const part = (index: number) => location.hash.slice(1).split('?')[index] ?? '';

export function navigate(to: string, { replace = false } = {}): void {
  history[replace ? 'replaceState' : 'pushState'](null, '', `#${to}`);
  dispatchEvent(new HashChangeEvent('hashchange'));
}

export function usePath(): [string, typeof navigate] {
  return [useSyncExternalStore(subscribe, () => part(0) || '/'), navigate];
}

type Changes = Record<string, string | null | undefined>;

export function withQuery(path: string, changes: Changes, base = ''): string {
  const query = new URLSearchParams(base);
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  return query.size > 0 ? `${path}?${query.toString()}` : path;
}

/** What a page shows is kept in its address, so that it can be reloaded and sent to someone. */
export function useQueryString(): [URLSearchParams, (changes: Changes) => void] {
  const query = new URLSearchParams(useSyncExternalStore(subscribe, () => part(1)));
  return [query, (changes) => navigate(withQuery(part(0) || '/', changes, part(1)), { replace: true })];
}
