import type { Collection } from '#client/answers';

const COLLECTION_OF_KIND = new Map<string, Collection>([
  ['connection', 'connections'],
  ['thread', 'threads'],
  ['sync', 'automations'],
  ['automation', 'automations'],
]);

export const KINDS = [...COLLECTION_OF_KIND.keys()];
export const COLLECTIONS = [...new Set(COLLECTION_OF_KIND.values())];

/** Plugins add kinds of automation, so a document is one unless its kind is known to be something else. */
export function isAutomationKind(kind: unknown): boolean {
  return typeof kind !== 'string' || (COLLECTION_OF_KIND.get(kind) ?? 'automations') === 'automations';
}

export function nounOf(collection: Collection): string {
  return collection.slice(0, -1);
}

/** Takes a kind in the singular or the plural. */
export function collectionOf(kind: string): Collection | undefined {
  return COLLECTION_OF_KIND.get(kind.toLowerCase().replace(/s$/, ''));
}
