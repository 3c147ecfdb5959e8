import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { compileMap } from '#expression/compile';
import { suggestMap } from './suggest-map.js';

it('suggests only expressions that compile, and that copy each sample as it is', async () => {
  const key = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.constantFrom('in', 'null', 'constructor', 'a.b', '${{', '}}', '\n', '1st'),
  );
  const samples = fc.array(fc.dictionary(key, fc.integer(), { noNullPrototype: true }), {
    minLength: 1,
    maxLength: 3,
  });
  await fc.assert(
    fc.property(samples, (list) => {
      const map = compileMap(suggestMap(list, null), ['payload']);
      for (const payload of list)
        expect(Object.entries(map({ payload })).sort(byKey)).toEqual(Object.entries(payload).sort(byKey));
    }),
    { numRuns: 500 },
  );
});

it('prefers the whole path, then the nearest ending, and leaves out a tie', () => {
  const sample = {
    customer: { id: 1, country: 'a' },
    shipping: { country: 'b' },
    product: { sku: 's', part: { sku: 't' } },
  };
  expect(suggestMap([sample], ['customer_id', 'country', 'SKU', 'other'])).toEqual({
    customer_id: 'payload.customer.id',
    SKU: 'payload.product.sku',
  });
});

function byKey([a], [b]) {
  return a < b ? -1 : 1;
}
