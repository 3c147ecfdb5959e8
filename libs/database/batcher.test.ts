import { setImmediate } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { Batcher, shared } from './batcher.js';

it('serves each caller once, in order, one bounded batch at a time, and fails only the batch that throws', async () => {
  const call = fc.record({ bytes: fc.nat(3_000_000), isBad: fc.integer({ min: 0, max: 9 }), gap: fc.nat(3) });
  await fc.assert(
    fc.asyncProperty(fc.array(call, { maxLength: 40 }), async (calls) => {
      const batches = [];
      let running = 0;
      const batcher = new Batcher(
        async (items) => {
          expect(running++).toBe(0);
          batches.push(items);
          await setImmediate();
          running--;
          if (items.some(({ isBad }) => isBad === 9)) throw new Error('bad');
          return items.map(({ n }) => n);
        },
        ({ bytes }) => bytes,
      );
      const answers = [];
      for (const [n, each] of calls.entries()) {
        answers.push(batcher.add({ ...each, n }).catch(({ message }) => message));
        for (let turn = 1; turn < each.gap; turn++) await setImmediate();
      }
      const got = await Promise.all(answers);
      const fates = batches.flatMap((items) =>
        items.map(({ n }) => (items.some(({ isBad }) => isBad === 9) ? 'bad' : n)),
      );
      expect(batches.flat().map(({ n }) => n)).toEqual([...calls.keys()]);
      expect(got).toEqual(fates);
      for (const items of batches)
        expect(items.slice(0, -1).reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThan(4e6);
    }),
  );
});

it('splits a crowd into batches of 500', async () => {
  const batcher = new Batcher(async (items) => items.map(() => items.length));
  expect(new Set(await Promise.all(Array.from({ length: 1200 }, (_, n) => batcher.add(n))))).toEqual(
    new Set([500, 200]),
  );
});

it('shares a lookup among those who ask together, and gives no one an answer older than the question', async () => {
  let lookups = 0;
  const late = [];
  const lookUp = shared(async (name) => {
    if (late.length === 0) late.push(lookUp('a'));
    return `${name}${++lookups}`;
  });
  expect(await Promise.all([lookUp('a'), lookUp('b'), lookUp('a')])).toEqual(['a1', 'b2', 'a1']);
  expect(await Promise.all(late)).toEqual(['a3']);
});

it('fails only those who share a lookup that fails', async () => {
  const lookUp = shared(async (name) => (name === 'bad' ? Promise.reject(new Error(name)) : name));
  const answers = await Promise.allSettled(['a', 'bad', 'b', 'bad'].map((name) => lookUp(name)));
  expect(answers.map(({ value, reason }) => value ?? reason.name)).toEqual(['a', 'Error', 'b', 'Error']);
});

it('holds up only those who share a lookup that is slow', async () => {
  const lookUp = shared((name) => (name === 'slow' ? new Promise(() => {}) : Promise.resolve(name)));
  void lookUp('slow');
  expect([await lookUp('a'), await lookUp('b')]).toEqual(['a', 'b']);
});
