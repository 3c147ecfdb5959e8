import { countByKind } from '../count-by-kind.js';
import { Rig } from '../rig/rig.js';
import { injectFaults, planFaults } from '../schedule.js';
import { underLoad } from '../workloads/mixed.js';

/** The mixed workload under a seeded schedule of faults. */
export function random(options) {
  const plan = planFaults(options);
  const seconds = Math.ceil(plan.reduce((sum, { afterMs }) => sum + afterMs, 0) / 1000);
  return Rig.with(options, async (rig) => {
    let [begun, begunAt] = [0, Infinity];
    const progress = () => {
      const toNext = (performance.now() - begunAt) / (1 + (plan[begun]?.afterMs ?? 1000));
      return (begun + Math.max(0, Math.min(0.99, toNext))) / (plan.length + 1);
    };
    const onFault = ({ kind, target, forMs }) => {
      [begun, begunAt] = [begun + 1, performance.now()];
      options.log(`${begun}/${plan.length} ${kind} ${target} for ${forMs} ms`);
    };
    const figures = await underLoad(rig, { ...options, seconds }, progress, () => {
      begunAt = performance.now();
      return injectFaults(rig, plan, onFault);
    });
    return { faults: begun, ...figures, by_kind: countByKind(plan) };
  });
}
