import type { Collection } from '#client/answers';

const COLLECTION_OF_KIND = new Map<string, Collection>([
  ['connection', 'connections'],
  ['thread', 'threads'],
  ['sync', 'automations'],
  ['automation', 'automations'],
]);

export const KINDS = [...COLLECTION_OF_KIND.keys()];
export const COLLECTIONS = [...new Set(COLLECTION_OF_KIND.values())];

/** Takes a kind in the singular or the plural. */
export function collectionOf(kind: string): Collection | undefined {
  return COLLECTION_OF_KIND.get(kind.toLowerCase().replace(/s$/, ''));
}
