import type { Collection, StoredDocument } from '#client/answers';
import type { Client } from '#client/client';
import { collectionOf, KINDS } from '#client/kinds';
import { Problem } from '#client/problem';
import { quote, suggest } from '#documents/domain/wording';
import { Failure, USAGE } from './failure.js';
import { during } from './terminal/progress.js';

export interface NamedKind {
  kind: string;
  collection: Collection;
}

/** The kind that the user means. Only the server knows those of its plugins. */
export async function namedKind(client: Client, word: string): Promise<NamedKind> {
  const served = kindAmong(KINDS, word) ? [] : (await during('Reading', () => client.catalog())).kinds;
  const known = [...new Set([...KINDS, ...served.map(({ name }) => name)])];
  const kind = kindAmong(known, word);
  if (kind === undefined)
    throw new Failure(USAGE, `There is no kind ${quote(word)}; ${suggest(word, known)}`);
  return { kind, collection: collectionOf(kind) };
}

/** The one of `kinds` that `word` names, in the singular or the plural. */
function kindAmong(kinds: string[], word: string): string | undefined {
  const spelt = (ending: string) =>
    kinds.find((kind) => `${kind}${ending}`.toLowerCase() === word.toLowerCase());
  return spelt('') ?? spelt('s');
}

export function isOfKind(document: StoredDocument, { kind }: NamedKind): boolean {
  return kind === 'automation' || document.kind === kind;
}

export function requireKind(document: StoredDocument, named: NamedKind): StoredDocument {
  if (isOfKind(document, named)) return document;
  throw new Failure('not_found', `${quote(document.name)} is a ${document.kind}, not a ${named.kind}.`);
}

/** All kinds of automation share their routes, which would change one of another kind that has the name. */
export async function collectionToChange(client: Client, word: string, name: string): Promise<Collection> {
  const named = await namedKind(client, word);
  if (named.collection !== 'automations') return named.collection;
  try {
    requireKind(await during('Reading', () => client.get('automations', name)), named);
  } catch (error) {
    // A deletion that is repeated under its request id still has an answer.
    if (!(error instanceof Problem && error.status === 404)) throw error;
  }
  return named.collection;
}
