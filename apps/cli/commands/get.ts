import type { Collection } from '#client/answers';
import { COLLECTIONS } from '../kinds.js';
import { connect } from '../server.js';
import { print, printJson } from '../terminal/output.js';
import { during } from '../terminal/progress.js';
import { documentsView, documentView } from '../views/documents.js';

export async function get(
  collection: Collection | undefined,
  name: string | undefined,
  { json }: { json: boolean },
): Promise<void> {
  const client = connect();
  if (collection && name !== undefined) {
    const document = await during('Reading', () => client.get(collection, name));
    return json ? printJson(document) : print(documentView(document).join('\n'));
  }
  const collections = collection ? [collection] : COLLECTIONS;
  const items = (
    await during('Listing', () => Promise.all(collections.map((each) => client.listAll(each))))
  ).flat();
  if (json) printJson({ items, next: null });
  else if (items.length > 0) print(documentsView(items).join('\n'));
  else print(`No ${collection ?? 'documents'} yet. Declare some with \`pawl apply -f <file>\`.`);
}
