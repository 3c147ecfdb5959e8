import { measure } from '../harness/measure.js';
import { choose, sizeOf } from '../harness/options.js';
import { withRig } from '../harness/rig.js';
import { memoryFigures, speedVerdicts } from '../harness/verdicts.js';
import { ALL } from './all.js';
import { withHosts } from './hosted.js';

/** Pawl beside its peers, all on one system. */
export function runSuite(options) {
  const workloads = choose(
    options.all || options.workloads ? ALL : ALL.filter(({ extra }) => !extra),
    options.workloads,
  );
  const chosen = choose(
    workloads.flatMap((workload) => workload.sides),
    options.sides,
  );
  return withRig(options, async (rig) => {
    const results = [];
    for (const workload of workloads) {
      const sides = workload.sides.filter((side) => chosen.includes(side));
      if (sides.length > 0) results.push(await runWorkload(rig, workload, sides, options));
    }
    const pawlRan = chosen.some(({ role }) => role === 'pawl');
    return {
      machine: rig.machine,
      workloads: results,
      figures: pawlRan ? memoryFigures(rig.peakMemory()) : [],
    };
  });
}

async function runWorkload(rig, workload, chosen, options) {
  const { name, title, unit = 'events', goals } = workload;
  const size = sizeOf(workload, options);
  console.error(title);
  const checked = chosen.map((side) => ({ side, reason: side.unavailable?.() }));
  const skipped = checked
    .filter(({ reason }) => reason)
    .map(({ side, reason }) => ({ name: side.name, reason }));
  const able = checked.filter(({ reason }) => !reason).map(({ side }) => side);
  const sides = await withHosts(rig, workload, able, (hosted) =>
    measure(rig, hosted, able, { passes: 3, ...options, size }),
  );
  return { name, title, size, unit, sides, skipped, verdicts: speedVerdicts(goals, sides) };
}
