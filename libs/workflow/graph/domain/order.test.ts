import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { orderSteps } from './order.js';

it('finds a cycle exactly when there is one, and otherwise an order and all that each step follows', async () => {
  const edges = fc.array(fc.tuple(fc.nat(7), fc.nat(7)), { maxLength: 10 });
  await fc.assert(
    fc.property(edges, (pairs) => {
      const all = '01234567'.split('');
      const direct = (name) => pairs.filter(([from]) => `${from}` === name).map(([, to]) => `${to}`);
      const reached = (name) => {
        const found = new Set(direct(name));
        for (const each of found) for (const next of direct(each)) found.add(next);
        return found;
      };
      const { names, follows, findings } = orderSteps(
        all.map((name) => ({ name, task: {}, depends: direct(name) })),
      );
      const hasCycle = all.some((name) => reached(name).has(name));
      expect(new Set(findings.map(({ code }) => code))).toEqual(new Set(hasCycle ? ['cycle'] : []));
      if (hasCycle) return;
      expect(names.toSorted()).toEqual(all);
      for (const name of all) {
        expect(new Set([...all, 'unknown'].filter((other) => follows(name, other)))).toEqual(reached(name));
        for (const other of reached(name)) expect(names.indexOf(other)).toBeLessThan(names.indexOf(name));
      }
    }),
    { numRuns: 500 },
  );
});
