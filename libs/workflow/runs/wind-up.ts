import { isInFlight, type RunState } from './domain/run.js';
import type { Journal } from './journal.js';
import { cancelNested } from './nested-task.js';
import type { RunLog } from './run-log.js';

/** Settles what a cancelled run had under way. What it had not started stays pending. */
export async function windUp(log: RunLog, journal: Journal): Promise<void> {
  const { run } = journal;
  await cancelNested(log, run);
  for (const { step, index, unit } of runningUnits(run)) {
    const type = isInFlight(unit) && unit.once ? 'step_uncertain' : 'step_failed';
    journal.note({ type, step, index, error: { code: 'cancelled', message: 'The run was cancelled.' } });
  }
  journal.release({});
}

function* runningUnits({ steps }: RunState) {
  for (const [step, { whole, items, iterations }] of steps) {
    for (const [index, unit] of items === null ? [[null, whole] as const] : iterations.entries()) {
      if (unit.status === 'running') yield { step, index, unit };
    }
  }
}
