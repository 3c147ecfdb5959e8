import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { chartOf } from '../bench/harness/chart.js';
import { markdownOf } from '../bench/harness/markdown.js';
import { summarise } from '../bench/harness/statistics.js';
import { allMet, figure, speedVerdicts } from '../bench/harness/verdicts.js';

const node = (...args) => spawnSync(process.execPath, args, { encoding: 'utf8' });

// The benchmarks import from dist/, where no type check sees them. These need none of the peers.
it.each([
  'harness/benchmark',
  'commands/suite',
  'growth/suite',
  'workloads/copy/workload',
  'workloads/events/bare-relay',
  'workloads/events/redis',
  'workloads/workflows/restate',
])('the benchmark module %s loads', (module) => {
  const { status, stderr } = node(`test/bench/${module}.js`);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
});

it('times and checks a shape', () => {
  const script = `
    import { benchmark } from './test/bench/harness/benchmark.js';
    process.exit(await benchmark({ suite: 'wide', workloads: ['hot-webhook'], size: 50, json: true }));`;
  const { status, stdout, stderr } = node('--input-type=module', '--eval', script);
  expect(status, stderr).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ shapes: [{ name: 'hot-webhook', size: 50 }], figures: [] });
}, 120_000);

const pawl = { name: 'pawl', role: 'pawl', median: 100, p99: 10 };
const slow = { name: 'slow', role: 'peer', median: 25, p99: 8 };
const fast = { name: 'fast', role: 'peer', median: 80, p99: 20 };
const peers = ['slow', 'fast'];

it.each([
  ['the best that it names', { against: peers, must: 2 }, [pawl, slow, fast], [['fast', 1.25, false, null]]],
  [
    'no side that it does not name',
    { against: ['slow'], must: 2, aim: 5 },
    [pawl, slow, fast],
    [['slow', 4, true, false]],
  ],
  [
    'the lowest latency',
    { against: peers, figure: 'p99', must: 1 },
    [pawl, slow, fast],
    [['slow', 0.8, false, null]],
  ],
  ['nothing when its sides were left out', { against: peers, must: 2 }, [pawl], []],
  ['nothing without Pawl', { against: peers, must: 2 }, [slow, fast], []],
])('a goal holds against %s', (_what, goal, sides, expected) => {
  const verdicts = speedVerdicts([goal], sides);
  expect(verdicts.map(({ against, ratio, met, aim_met }) => [against, ratio, met, aim_met])).toEqual(
    expected,
  );
});

it('fails a run for a missed bound, but not for a missed aim', () => {
  const workloads = [{ verdicts: speedVerdicts([{ against: peers, must: 1, aim: 2 }], [pawl, fast]) }];
  expect(allMet({ workloads, figures: [figure('a', 5, ''), figure('b', 5, '', { most: 5 })] })).toBe(true);
  expect(allMet({ workloads, figures: [figure('a', 5, '', { most: 4 })] })).toBe(false);
  expect(allMet({ workloads, figures: [figure('a', 5, '', { least: 6 })] })).toBe(false);
});

it('writes runs as tables and a chart', async () => {
  const side = (name, role, seconds) => {
    const runs = seconds.map((each) => ({ seconds: each, cpu: { a: each, b: 1 }, memory: { a: each * 10 } }));
    return { name, role, settings: {}, ...summarise(runs, 1000) };
  };
  const sides = [side('pawl', 'pawl', [1, 4, 2]), side('slow', 'peer', [3.999])];
  const verdicts = speedVerdicts([{ against: peers, must: 2 }], sides);
  const workloads = [{ title: 'A & B', size: 1000, unit: 'events', sides, skipped: [], verdicts }];
  const page = (await markdownOf({ workloads })).replace(/ +/g, ' ');
  expect(page).toContain('| pawl | 500 | 150% | 3,000 | 40 | defaults |');
  expect(page).toContain('| A & B | slow | 1.99× | ✗ 2× | |');
  const chart = chartOf(workloads);
  expect(chart).toContain('A &amp; B');
  expect([...chart.matchAll(/width="(\d+)" height="15"/g)].map(([, width]) => width)).toEqual(['230', '115']);
});
