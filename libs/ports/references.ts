import type { Reference } from '#plugin/port';

/** For a port whose config names one connection, as `connection`. */
export function usesConnection(type: string, name: string): Reference[] {
  return [{ collection: 'connections', name, type, path: ['connection'] }];
}
