import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { nextMove } from './next-move.js';

const NOW = 10_000;
const instant = fc.integer({ min: 0, max: 2 * NOW });
const ends = fc.record({
  drive: fc.record({
    paused: fc.boolean(),
    phase: fc.constantFrom('active', 'active', 'degraded', 'backpressure', 'blocked'),
    retryAt: fc.option(instant, { freq: 2 }),
    pullAt: fc.option(fc.oneof(instant, fc.constant(Infinity)), { freq: 2 }),
  }),
  progressed: fc.boolean(),
  more: fc.boolean(),
});
const outlooks = fc.record({
  now: fc.constant(NOW),
  rowsDueAt: fc.oneof(instant, fc.constant(Infinity)),
  hasWaited: fc.boolean(),
  listens: fc.boolean(),
  mustYield: fc.boolean(),
  isWanted: fc.boolean(),
});
const check = (holds) =>
  fc.assert(
    fc.property(ends, outlooks, (end, given) => {
      const outlook = { ...given, isWanted: given.isWanted || given.mustYield };
      holds(nextMove(end, outlook), end, outlook);
    }),
    { numRuns: 3000 },
  );
const isFree = ({ drive }) => !drive.paused && drive.phase !== 'blocked' && drive.retryAt === null;
const goesOnAt = (move) => move.dueAt ?? NOW + move.waitMs;

it('ends the turn of a drive that is halted, backing off or asked to yield', () =>
  check((move, end, { mustYield }) => {
    if (mustYield || !isFree(end)) expect(move).toHaveProperty('dueAt');
  }));

it('never sleeps past a ledger row or a backlog by more than a moment', () =>
  check((move, end, { rowsDueAt }) => {
    if (!isFree(end)) return;
    const dueAt = end.more && end.drive.phase === 'active' ? NOW : Math.max(NOW, rowsDueAt);
    expect(goesOnAt(move)).toBeLessThanOrEqual(dueAt + 100);
  }));

it('does not start again at once after a round that neither waited nor got anything done', () =>
  check((move, { progressed }, { hasWaited }) => {
    if (!progressed && !hasWaited) expect(move).not.toEqual({ waitMs: 0 });
  }));
