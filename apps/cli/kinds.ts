import type { Collection } from '#client/answers';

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

/** Plugins add kinds of automation, so a document is one unless its kind is known to be something else. */
export function isAutomationKind(kind: unknown): boolean {
  return typeof kind !== 'string' || (COLLECTION_OF_KIND.get(kind) ?? 'automations') === 'automations';
}

export function collectionOf(kind: string): Collection {
  return COLLECTION_OF_KIND.get(kind) ?? 'automations';
}

/** The one of `kinds` that `word` names, in the singular or the plural. */
export function kindAmong(kinds: string[], word: string): string | undefined {
  const spelt = (ending: string) =>
    kinds.find((kind) => `${kind}${ending}`.toLowerCase() === word.toLowerCase());
  return spelt('') ?? spelt('s');
}
