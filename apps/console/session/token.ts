import { useSyncExternalStore } from 'react';

const KEY = 'pawl-token';
const listeners = new Set<() => void>();

const read = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

/** A token lasts as long as its tab, unless it is to be remembered. Null signs out. */
export function setToken(token: string | null, remember = false): void {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
  if (token !== null) (remember ? localStorage : sessionStorage).setItem(KEY, token);
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  addEventListener('storage', listener);
  return () => {
    listeners.delete(listener);
    removeEventListener('storage', listener);
  };
}

export const useToken = () => useSyncExternalStore(subscribe, read);

/** Signs in by `#token=…`. A browser never sends a fragment, and this takes it out of the address bar at once. */
export function acceptLinks(): void {
  const accept = () => {
    if (!location.hash.startsWith('#token=')) return;
    const token = new URLSearchParams(location.hash.slice(1)).get('token');
    history.replaceState(null, '', '#/');
    if (token) setToken(token);
  };
  accept();
  addEventListener('hashchange', accept);
}
