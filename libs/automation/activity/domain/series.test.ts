import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { endOf, FINE, frameOf, pointsOf, WINDOWS } from './series.js';

it('gives every period a point, and loses no delivery', async () => {
  const samples = fc.array(fc.tuple(fc.nat(89), fc.nat(1e6)));
  await fc.assert(
    fc.property(fc.constantFrom(...Object.values(WINDOWS)), fc.nat(1e9), samples, (span, ms, taken) => {
      const frame = frameOf(span, 1.8e12 + ms);
      const sums = new Map();
      for (const [ago, delivered] of taken) {
        const ends = endOf(frame.sampled - ago * FINE, span.period);
        sums.set(ends, (sums.get(ends) ?? 0) + delivered);
      }
      const rows = [...sums].map(([ends, delivered]) => ({ ends, delivered, lagBefore: 0, lag: 0 }));
      const points = pointsOf(frame, rows, 0);
      const ends = [frame.first - span.period, ...points.map(({ at }) => Date.parse(at) / 1000)];
      const total = points.reduce((sum, { rate }, index) => sum + rate * (ends[index + 1] - ends[index]), 0);
      expect([points.length, ends.at(-1)]).toEqual([span.count, frame.sampled]);
      expect(Math.abs(total - taken.reduce((sum, [, delivered]) => sum + delivered, 0))).toBeLessThan(1);
    }),
  );
});

it('keeps the lag through periods without a row', () => {
  const frame = frameOf({ period: 10, count: 5 }, 1_055_000);
  const rows = [
    { ends: 1020, delivered: 0, lagBefore: 3, lag: 40 },
    { ends: 1040, delivered: 350, lagBefore: 40, lag: 5 },
    { ends: 1060, delivered: 50, lagBefore: 5, lag: 0 },
  ];
  expect(pointsOf(frame, rows, 0).map(({ rate, lag }) => [rate, lag])).toEqual([
    [0, 3],
    [0, 40],
    [0, 40],
    [35, 5],
    [0, 5],
  ]);
});
