import { expect, it } from 'vitest';
import { inParts } from './in-parts.js';

it('cuts parts from one reading, and gives the page whole once that is lost', async () => {
  const items = Array.from({ length: 4500 }, (_, change) => ({ change }));
  const asked = [];
  const open = () =>
    inParts(async ({ cursor }) => (asked.push(cursor), { items, cursor: 'end', more: false }));
  const pull = open();
  const pages = [await pull({ cursor: { at: 'start' }, limit: 10 })];
  while (pages.at(-1).more) pages.push(await pull({ cursor: pages.at(-1).cursor, limit: 10 }));
  expect(pages.map((page) => page.items.length)).toEqual([2000, 2000, 500]);
  expect(pages.flatMap((page) => page.items)).toEqual(items);
  expect([asked, pages[2].cursor]).toEqual([['start'], { at: 'end' }]);

  const elsewhere = open();
  await elsewhere({ cursor: { at: 'start' }, limit: 10 });
  expect(await elsewhere({ cursor: pages[0].cursor, limit: 10 })).toEqual({
    items,
    cursor: { at: 'end' },
    more: false,
  });
});
