import { countByKind } from '../count-by-kind.js';
import { assertApplies, MUTANTS } from '../rig/mutants.js';
import { random } from './random.js';

const SHORT_RUN = {
  faults: 8,
  events: 10_000,
  only: ['kill', 'freeze', 'slow'],
  commandGapMs: 1000,
  healMs: 15_000,
};

/** A short run with each safeguard taken out. Here it is a violation if the checker finds nothing of the expected kind. */
export async function mutants(options) {
  const [found, violations] = [{}, []];
  for (const mutant of options.mutant ? [options.mutant] : Object.keys(MUTANTS)) {
    assertApplies(mutant);
    const run = await random({ ...options, ...SHORT_RUN, mutant });
    found[mutant] = countByKind(run.violations);
    const { shows } = MUTANTS[mutant];
    if (!found[mutant][shows])
      violations.push({ kind: 'blind', detail: `Without ${mutant}, nothing was ${shows}.` });
  }
  return { found, violations };
}
