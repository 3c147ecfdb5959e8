import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { decodeWrite, encodeWrite, wireBytes } from './wire.js';

const text = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('\n', '\0', '\ud800'));
const json = fc.jsonValue({ stringUnit: 'binary' }).map((value) => JSON.stringify(value));
const item = (source) =>
  fc.record(
    {
      deliveryKey: fc.uuid(),
      key: text,
      op: fc.constantFrom('upsert', 'delete'),
      body: json,
      fields: fc.option(fc.array(text)),
      ref: fc.option(text),
      source,
    },
    { noNullPrototype: true },
  );

it('carries any items across unchanged, within the size that was reckoned', async () => {
  const items = fc.oneof(
    fc.array(item(json), { maxLength: 300, size: 'medium' }),
    fc.array(item(fc.constant(null))),
  );
  await fc.assert(
    fc.property(items, (list) => {
      const bytes = encodeWrite({ id: 'w' }, list);
      expect(decodeWrite(bytes)).toEqual({ header: { id: 'w' }, items: list });
      expect(bytes.length).toBeLessThan(
        list.reduce((sum, each, index) => sum + wireBytes(each, list[index - 1]), 100),
      );
    }),
  );
});
