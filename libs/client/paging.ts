import type { List } from './answers.js';

export interface Paging {
  limit?: number;
  after?: string;
}

const PAGE_SIZE = 250;

/** A list's pages in turn, until it ends or `limit` items have been read. */
export async function* pages<Page extends List<unknown>>(
  read: (paging: Paging) => Promise<Page>,
  { limit = Infinity, after }: Paging = {},
): AsyncGenerator<Page> {
  for (let left = limit; ;) {
    const page = await read({ limit: Math.min(PAGE_SIZE, left), after });
    yield page;
    left -= page.items.length;
    if (page.next === null || left <= 0) return;
    after = page.next;
  }
}

/** The same pages as one, whose `next` continues after the last item. */
export async function collect<Page extends List<unknown>>(
  read: (paging: Paging) => Promise<Page>,
  paging?: Paging,
): Promise<Page> {
  const all: Page[] = [];
  for await (const page of pages(read, paging)) all.push(page);
  return { ...all.at(-1)!, items: all.flatMap(({ items }) => items) };
}
