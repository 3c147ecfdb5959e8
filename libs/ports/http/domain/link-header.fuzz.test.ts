import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { nextLink } from './link-header.js';

const pieces = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
const gap = fc.constantFrom('', ' ', '\t');
const decoy = fc.oneof(
  pieces(',', ';', '<x>', 'rel=next', ' ', '"', '\\').map(
    (text) => `title="${text.replaceAll(/["\\]/g, '\\$&')}"`,
  ),
  fc.constantFrom('type=next', 'xrel=next', 'crossorigin', "title*=UTF-8''next"),
);
const link = fc.record({
  target: pieces('/a', '?b=1', ',', ';rel=next', '%22'),
  rel: fc.constantFrom('next', '"next"', 'NEXT', '"last next"', 'prev', '"nextpage"', '"first prev"'),
  name: fc.constantFrom('rel', 'REL'),
  before: fc.array(decoy, { maxLength: 2 }),
  after: fc.array(fc.oneof(decoy, fc.constant('rel=next')), { maxLength: 2 }),
  gap,
});

it('finds the first next link among any others, whatever their targets and parameters hold', async () => {
  await fc.assert(
    fc.property(fc.array(link, { maxLength: 4 }), (links) => {
      const texts = links.map(({ target, name, rel, before, after, gap }) =>
        [`${gap}<${target}>`, ...before, `${name}${gap}=${gap}${rel}`, ...after].join(`${gap};${gap}`),
      );
      expect(nextLink(texts.join())).toBe(links.find(({ rel }) => /\bnext\b/i.test(rel))?.target ?? null);
    }),
    { numRuns: 2000 },
  );
});
