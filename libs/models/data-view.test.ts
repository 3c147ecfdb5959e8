import { expect, it } from 'vitest';
import { DataView } from './data-view.js';

it("counts the answers of a guard's calls toward what one expression may read", async () => {
  const answer = 'x'.repeat(1024 * 1024);
  const view = () =>
    new DataView(null, { principal: 'p', now: Date.now, ask: () => Promise.resolve(answer) });
  // Like a compiled expression, it gives up at the first answer that is not loaded yet.
  const calls = (count) => (scope) => {
    try {
      return Array.from({ length: count }, (_, n) => scope['model.method']('m', 'get', { n })).length;
    } catch {
      return null;
    }
  };
  expect(await view().evaluate(calls(30), {})).toBe(30);
  await expect(view().evaluate(calls(40), {})).rejects.toMatchObject({ code: 'too_much_data' });
});
