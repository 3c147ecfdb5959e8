import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { nextLink } from './link-header.js';
import { advance, FIRST_PAGE } from './position.js';
import { later, markOf, withOverlap } from './since.js';

it.each([
  ['<a>; rel="prev", <b?x=1,2;3>; rel="next"', 'b?x=1,2;3'],
  ['<a>;REL=Next', 'a'],
  ['<a>; rel="last next"', 'a'],
  ['<a>; title="x, <c>; rel=next"; rel=prev, <b>; rel = next', 'b'],
  ['<a>; rel="next-archive"', null],
  [undefined, null],
])('finds in the Link header %j the next link %j', (header, link) => {
  expect(nextLink(header)).toBe(link);
});

function walk(nextOf, records = (at) => `records ${at}`) {
  for (let [position, at] = [FIRST_PAGE, 0]; nextOf(at) !== null; at = nextOf(at)) {
    const after = advance(position, { path: `/${at}`, next: `/${nextOf(at)}`, records: records(at) });
    if (typeof after === 'string') return position.page;
    position = after;
  }
  return 'ended';
}

it('finds every loop soon after all its pages are read, and none in a listing that ends', async () => {
  await fc.assert(
    fc.property(fc.nat(100), fc.integer({ min: 1, max: 100 }), (lead, length) => {
      const pages = lead + length;
      const stoppedAt = walk((at) => (at + 1 < pages ? at + 1 : lead));
      expect(stoppedAt).toBeGreaterThanOrEqual(pages);
      expect(stoppedAt).toBeLessThanOrEqual(3 * pages);
      expect(walk((at) => (at < pages ? at + 1 : null))).toBe('ended');
    }),
  );
  expect(
    walk(
      (at) => at + 1,
      () => null,
    ),
  ).toBe(1000);
});

it.each([
  ['2024-03-01T00:02:00.123456+05:30', undefined, '2024-02-29T23:57:00.123456+05:30'],
  ['2024-03-01 00:00:00', '500ms', '2024-02-29 23:59:59'],
  ['2024-03-01', undefined, '2024-02-29'],
  ['2024-03-01T00:00:00Z', 0, '2024-03-01T00:00:00Z'],
  ['2024-03-01T00:00:00Z', '0s', '2024-03-01T00:00:00Z'],
  [1714564800, undefined, '1714564500'],
  [1714564800000, '1m', '1714564740000'],
  ['1714564800.000200', '1s', '1714564799'],
  [42, undefined, '42'],
  [42, 100, '0'],
  ['9223372036854775807', 1, '9223372036854775806'],
])('goes back from %j by %j to %j', (value, overlap, expected) => {
  expect(withOverlap(markOf(value), overlap).text).toBe(expected);
});

it.each([
  ['9', '10'],
  ['9007199254740992', '9007199254740993'],
  ['2024-05-01T13:00:00+02:00', '2024-05-01T12:00:00Z'],
  ['2024-05-01T12:00:00Z', '2024-05-01T12:00:00.000001Z'],
])('puts %s before %s', (low, high) => {
  expect([later(markOf(low), markOf(high)).text, later(markOf(high), markOf(low)).text]).toEqual([
    high,
    high,
  ]);
});
