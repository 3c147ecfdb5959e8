import { COLLECTIONS } from '#client/kinds';
import { isOfKind, namedKind, requireKind } from '../named-kind.js';
import { connect } from '../server.js';
import { inert } from '../terminal/inert.js';
import { print, printJson } from '../terminal/output.js';
import { during } from '../terminal/progress.js';
import { documentsView, documentView } from '../views/documents.js';

export async function get(
  word: string | undefined,
  name: string | undefined,
  { json }: { json: boolean },
): Promise<void> {
  const client = connect();
  const named = word === undefined ? undefined : await namedKind(client, word);
  if (named && name !== undefined) {
    const document = requireKind(await during('Reading', () => client.get(named.collection, name)), named);
    return json ? printJson(document) : print(documentView(document).join('\n'));
  }
  const collections = named ? [named.collection] : COLLECTIONS;
  const lists = await during('Listing', () => Promise.all(collections.map((each) => client.listAll(each))));
  const items = lists.flat().filter((document) => !named || isOfKind(document, named));
  if (json) printJson({ items, next: null });
  else if (items.length > 0) print(documentsView(items).join('\n'));
  else print(`No ${inert(named?.kind ?? 'document')}s yet. Declare some with \`pawl apply -f <file>\`.`);
}
