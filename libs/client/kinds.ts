import type { Collection } from './answers.js';

const COLLECTION_OF_KIND = new Map<string, Collection>([
  ['connection', 'connections'],
  ['thread', 'threads'],
  ['model', 'models'],
  ['workflow', 'workflows'],
  ['sync', 'automations'],
  ['automation', 'automations'],
]);

export const KINDS = [...COLLECTION_OF_KIND.keys()];
export const COLLECTIONS = [...new Set(COLLECTION_OF_KIND.values())];

/** Plugins add kinds of automation, so a kind is one unless it is known to be something else. */
export function collectionOf(kind: string): Collection {
  return COLLECTION_OF_KIND.get(kind) ?? 'automations';
}
