import { readdirSync } from 'node:fs';
import { interruption } from '../../../dist/apps/cli/interruption.js';
import { flushed, print, printJson } from '../../../dist/apps/cli/terminal/output.js';
import { measure } from './measure.js';
import { choose } from './options.js';
import { memoryVerdict, reportView, speedVerdicts } from './report.js';
import { withRig } from './rig.js';

const FOLDER = new URL('../workloads/', import.meta.url);

/** Returns the exit code. */
export async function benchmark(options) {
  const workloads = choose(await allWorkloads(), options.workloads);
  const sides = choose(
    workloads.flatMap((workload) => workload.sides),
    options.sides,
  );
  const plan = workloads
    .map((workload) => ({ workload, sides: workload.sides.filter((side) => sides.includes(side)) }))
    .filter((entry) => entry.sides.length > 0);
  const signal = interruption();
  try {
    const results = await withRig(signal, (rig) => runPlan(rig, plan, options));
    if (options.json) printJson(results);
    else print(...reportView(results));
    await flushed();
    const verdicts = [...results.workloads.flatMap((workload) => workload.verdicts), results.memory];
    return verdicts.some((verdict) => verdict?.met === false) ? 1 : 0;
  } catch (error) {
    console.error(signal.aborted ? 'Interrupted.' : error);
    return 1;
  }
}

/** Each folder's `workload.js` exports a workload, or a list of them. */
async function allWorkloads() {
  const modules = readdirSync(FOLDER).map((name) => import(new URL(`${name}/workload.js`, FOLDER).href));
  return (await Promise.all(modules)).flatMap((module) => Object.values(module).flat());
}

async function runPlan(rig, plan, options) {
  const workloads = [];
  for (const { workload, sides: chosen } of plan) {
    const { name, title, unit = 'events' } = workload;
    const size = options.size ?? workload.size;
    console.error(title);
    const checked = chosen.map((side) => ({ side, reason: side.unavailable?.() }));
    const skipped = checked
      .filter(({ reason }) => reason)
      .map(({ side, reason }) => ({ name: side.name, reason }));
    const able = checked.filter(({ reason }) => !reason).map(({ side }) => side);
    const sides = await measure(rig, workload, able, { ...options, size });
    workloads.push({ name, title, size, unit, sides, skipped, verdicts: speedVerdicts(workload, sides) });
  }
  const pawlRan = plan.some(({ sides }) => sides.some(({ role }) => role === 'pawl'));
  return { machine: rig.machine, workloads, memory: pawlRan ? memoryVerdict(rig.peakMemory()) : null };
}
