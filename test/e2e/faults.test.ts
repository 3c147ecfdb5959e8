import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { checkCommands } from '../faults/checks/commands.js';
import { checkFlat, levelsOf } from '../faults/checks/growth.js';
import { checkCommitOrder, checkFinalRows } from '../faults/checks/tables.js';
import { checkOccurrences } from '../faults/checks/timers.js';
import { checkAtLeastOnce, checkAtMostOnce } from '../faults/checks/webhooks.js';
import { checkRuns } from '../faults/checks/workflows.js';
import { FAULTS } from '../faults/faults.js';
import { assertApplies, MUTANTS } from '../faults/rig/mutants.js';
import { planFaults } from '../faults/schedule.js';
import { range } from '../support/syncs.js';

it('a short seeded schedule of faults breaks no guarantee', { timeout: 420_000 }, async () => {
  const options = '--seed 1 --faults 20 --events 20000 --gap-ms 1000 --limit 6'.split(' ');
  const { stdout } = await promisify(execFile)(process.execPath, ['test/faults/run.js', ...options]);
  const { faults, table_events, violations } = JSON.parse(stdout);
  expect({ faults, table_events, violations }).toEqual({ faults: 20, table_events: 20_000, violations: {} });
});

it('a seed fixes the schedule, and a long one has every kind of fault and an outage of over a minute', () => {
  const plan = (seed) => planFaults({ seed, faults: 500, gapMs: 1000, natsNodes: 3 });
  expect(plan(1)).toEqual(plan(1));
  expect(plan(1)).not.toEqual(plan(2));
  expect(new Set(plan(1).map(({ kind }) => kind))).toEqual(new Set(Object.keys(FAULTS)));
  expect(plan(1).filter(({ forMs }) => forMs > 60_000)).toHaveLength(2);
});

it.each(Object.keys(MUTANTS))('the mutant without %s still applies to the build', (name) => {
  expect(() => assertApplies(name)).not.toThrow();
});

describe('the checker', () => {
  const acked = [1, 2].map((n) => ({ n, key: 7, op: 'upsert' }));
  const effects = (...numbers) => numbers.map((n) => ({ n, id: 7, deliveryKey: `k${n}` }));
  const atLeastOnce = (seen) => checkAtLeastOnce(acked, seen, new Set());
  const atMostOnce = (seen, asked = []) =>
    checkAtMostOnce(acked, seen, {
      doubted: new Set(asked),
      discarded: new Set(),
      replays: new Map(asked.map((n) => [n, 1])),
    });
  const commits = (numbers, ...confirmed) =>
    checkCommitOrder(
      numbers.map((n, index) => ({ id: 7, n, xid: 2 * index })),
      confirmed.map((index) => ({ xid: 2 * index + 1 })),
    );
  const firings = (...instants) =>
    checkOccurrences(
      't',
      instants.map((at, deliveryKey) => ({ at, deliveryKey })),
      { from: 5, to: 25, everyMs: 10, asked: 1 },
    );
  const runs = (charged, ...ids) =>
    checkRuns({
      orders: [{ order: 1, account: 'a', answers: ['r'] }],
      charges: range(charged).map(() => ({ account: 'a' })),
      notices: ids.map((run) => ({ order: 1, run, deliveryKey: 'k' })),
      resolved: new Set(),
      runs: [{ id: 'r', status: 'succeeded' }],
    });
  const command = (...generations) =>
    checkCommands(
      [{ request_id: 'r', answers: [{ generation: 1 }] }],
      generations.map((generation) => ({ request_id: 'r', generation })),
    );
  const gauge = (valueAt) => checkFlat(levelsOf(range(60).map((n) => ({ 'count consumers': valueAt(n) }))));

  it.each([
    ['a repeat under its key', atLeastOnce(effects(1, 2, 1)), []],
    ['an event that never came', atLeastOnce(effects(2)), ['lost']],
    ['an event that was never sent', atLeastOnce(effects(1, 2, 3)), ['invented']],
    ['changes out of order', atLeastOnce(effects(2, 1)), ['reordered']],
    [
      'a repeat under a new key',
      atLeastOnce([...effects(1, 2), { n: 2, id: 7, deliveryKey: 'new' }]),
      ['doubled'],
    ],
    ['an at-most-once repeat', atMostOnce(effects(1, 1, 2)), ['repeated']],
    ['one that was asked for', atMostOnce(effects(1, 1, 2), [1]), []],
    ['a row as it should be', checkFinalRows(acked, [{ id: 7, n: 2 }], []), []],
    ['an old row', checkFinalRows(acked, [{ id: 7, n: 1 }], []), ['diverged']],
    ['an uncommitted page that is repeated in parts', commits([2, 1, 2], 1, 2), []],
    ['a row that goes back past a commit', commits([2, 1, 2], 0), ['reordered']],
    ['a deleted row that comes back', commits([1, null, 1], 0, 1), ['reordered']],
    ['every firing, and one on request', firings(10, 13, 20), []],
    ['a missed firing', firings(10, 13), ['lost']],
    ['a second firing', firings(10, 13, 20, 20), ['doubled']],
    ['one run and one charge', runs(1, 'r', 'r'), []],
    ['a second charge', runs(2, 'r'), ['repeated']],
    ['a second run', runs(1, 'other'), ['doubled']],
    ['a command with one outcome', command(1), []],
    ['a command that was applied twice', command(1, 2), ['two_outcomes']],
    ['a gauge that levels off', gauge((n) => Math.min(n, 15)), []],
    ['one that keeps rising', gauge((n) => n), ['growing']],
  ])('judges %s', (_, found, kinds) => {
    expect([...found].map(({ kind }) => kind)).toEqual(kinds);
  });
});
