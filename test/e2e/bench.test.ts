import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { speedVerdicts } from '../bench/harness/report.js';

// The benchmarks import from dist/, where no type check sees them. These need none of the peers.
it.each([
  'harness/benchmark',
  'workloads/drain/pawl',
  'workloads/drain/bare-relay',
  'workloads/workflows/pawl',
  'workloads/workflows/restate',
])('the benchmark module %s loads', (module) => {
  const { status, stderr } = spawnSync(process.execPath, [`test/bench/${module}.js`], { encoding: 'utf8' });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
});

const pawl = { name: 'pawl', role: 'pawl', median: 100 };
const slow = { name: 'slow', role: 'peer', median: 25 };
const fast = { name: 'fast', role: 'peer', median: 80 };
const bare = { name: 'bare', role: 'limit', median: 125 };

it.each([
  ['the best peer', 2, [pawl, slow, fast, bare], undefined, [['fast', 1.25, false]]],
  ['the limit where there is no peer', 0.6, [pawl, bare], undefined, [['bare', 0.8, true]]],
  ['nothing when the peers were left out', 2, [pawl, slow, bare], [pawl, bare], []],
  [
    'the sides that it names',
    { slow: 2 },
    [pawl, slow, fast],
    undefined,
    [
      ['slow', 4, true],
      ['fast', 1.25, null],
    ],
  ],
])('a target holds against %s', (_what, target, sides, ran, expected) => {
  const verdicts = speedVerdicts({ target, sides }, ran ?? sides);
  expect(verdicts.map(({ against, ratio, met }) => [against, ratio, met])).toEqual(expected);
});
