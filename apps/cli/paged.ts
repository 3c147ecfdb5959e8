import type { List } from '#client/answers';
import { collect, type Paging } from '#client/client';
import { ITEMS_READ, ROWS_SHOWN } from './limits.js';
import { count } from './terminal/format.js';
import { print, printJson } from './terminal/output.js';
import { paint } from './terminal/paint.js';
import { during } from './terminal/progress.js';

export interface PagedOptions extends Paging {
  json: boolean;
}

/** Prints as much of a list as `--limit` and `--after` ask for. `view` also gets an empty one. */
export async function printPaged<Item>(
  read: (paging: Paging) => Promise<List<Item>>,
  { json, limit, after }: PagedOptions,
  view: (items: Item[]) => string[],
): Promise<void> {
  const wanted = { limit: limit ?? (json ? ITEMS_READ : ROWS_SHOWN), after };
  const { items, next } = await during('Reading', () => collect(read, wanted));
  if (json) return printJson({ items, next });
  print(view(items).join('\n'));
  if (next !== null) print('', paint.dim(`${count(items.length)} shown. --limit shows more.`));
}
