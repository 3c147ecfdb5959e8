import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { wholeXid, XID_CYCLE } from './xid.js';

it('finds a whole id from its low bits, across any wraparound', async () => {
  const within = (max) => fc.integer({ min: 1, max });
  await fc.assert(
    fc.property(within(2 ** 45), within(XID_CYCLE), (xid, age) => {
      expect(wholeXid(xid % XID_CYCLE, xid + age)).toBe(xid);
    }),
  );
});
