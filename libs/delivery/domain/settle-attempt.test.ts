import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { backoffMs, settleAttempt } from './settle-attempt.js';

const error = { code: 'c', message: 'm' };
const retry = { baseMs: 1000, capMs: 3_600_000, maxAttempts: Infinity };
const settle = (outcome, delivery) => settleAttempt(outcome, 0, { delivery, retry, now: 0, random: () => 0 });

it.each([
  [{ status: 'delivered' }, 'delivered', 'delivered', 1],
  [{ status: 'waiting', reason: 'rate_limited', delayMs: 5, error }, 'waiting', 'waiting', 0],
  [{ status: 'failed', retry: true, error }, 'retrying', 'retrying', 1],
  [{ status: 'uncertain', error }, 'retrying', 'uncertain', 1],
  [{ status: 'failed', retry: false, error }, 'dead', 'dead', 1],
])('%j becomes %s, or %s if at most once', (outcome, repeatable, once, attempts) => {
  for (const delivery of ['exactly_once', 'at_least_once'])
    expect(settle(outcome, delivery)).toMatchObject({ state: repeatable, attempts });
  expect(settle(outcome, 'at_most_once')).toMatchObject({ state: once, attempts });
});

it('backs off from the base to the cap, never less than the failure before could have', async () => {
  const random = fc.double({ min: 0, max: 1, maxExcluded: true, noNaN: true });
  await fc.assert(
    fc.property(fc.integer({ min: 1, max: 5000 }), random, (failures, jitter) => {
      const delay = backoffMs(retry, failures, jitter);
      expect(delay).toBeLessThanOrEqual(Math.min(retry.capMs, retry.baseMs * 2 ** (failures - 1)));
      expect(delay).toBeGreaterThanOrEqual(Math.min(retry.capMs, retry.baseMs * 2 ** (failures - 1)) / 2);
    }),
  );
});
