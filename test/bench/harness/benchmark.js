import { interruption } from '../../../dist/apps/cli/interruption.js';
import { flushed, print, printJson } from '../../../dist/apps/cli/terminal/output.js';
import { drain } from '../workloads/drain/workload.js';
import { measure } from './measure.js';
import { choose } from './options.js';
import { memoryVerdict, reportView, speedVerdict } from './report.js';
import { withRig } from './rig.js';

const WORKLOADS = [drain];

/** Returns the exit code. */
export async function benchmark(options) {
  const plan = choose(WORKLOADS, options.workloads).map((workload) => ({
    workload,
    sides: choose(workload.sides, options.sides),
  }));
  const signal = interruption();
  try {
    const results = await withRig(signal, (rig) => runPlan(rig, plan, options));
    if (options.json) printJson(results);
    else print(...reportView(results));
    await flushed();
    const verdicts = [...results.workloads.map(({ verdict }) => verdict), results.memory];
    return verdicts.some((verdict) => verdict?.met === false) ? 1 : 0;
  } catch (error) {
    console.error(signal.aborted ? 'Interrupted.' : error);
    return 1;
  }
}

async function runPlan(rig, plan, options) {
  const workloads = [];
  for (const { workload, sides: chosen } of plan) {
    const { name, title, target } = workload;
    const size = options.size ?? workload.size;
    console.error(title);
    const sides = await measure(rig, workload, chosen, { ...options, size });
    workloads.push({ name, title, size, sides, verdict: speedVerdict(sides, target) });
  }
  const pawlRan = plan.some(({ sides }) => sides.some(({ role }) => role === 'pawl'));
  return { machine: rig.machine, workloads, memory: pawlRan ? memoryVerdict(rig.peakMemory()) : null };
}
