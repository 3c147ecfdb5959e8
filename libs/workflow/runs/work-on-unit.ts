import { excerpt } from '#documents/domain/wording';
import { stringifyJson } from '#expression/json';
import { failureOf } from '#models/methods';
import { isNotSent } from '#plugin/outcome';
import { evaluateGuard, UNSTEADY_GUARD } from '../guards/guard.js';
import { WHOLE_STEP } from '../guards/locks.js';
import { isInFlight } from './domain/run.js';
import { expand } from './expand.js';
import { callMethod, settleResolved } from './method-task.js';
import { lookAtNested, startNested } from './nested-task.js';
import type { UnitWork } from './unit-work.js';

const MOST_EVALUATIONS = 10;
/** Well within the time for which a released lock keeps its row. */
const FRESH_MS = 60_000;
const NO_SINK_MS = 500;

const LOST = {
  code: 'outcome_unknown',
  message: 'Its worker stopped while it was under way, so it may or may not have happened.',
};

/**
 * Moves a unit on from wherever it stands: a first start, a retry, a resume and a recovery are all this. It may answer
 * with how long to leave the unit alone.
 */
export async function workOnUnit(work: UnitWork): Promise<number | void> {
  const { unit, step, journal, place } = work;
  if (step.task.kind === 'approval' && unit.status === 'running') return lookAtApproval(work);
  if (unit.resolution) return settleResolved(work);
  if (unit.status === 'uncertain') return;
  if (step.task.kind === 'workflow' && unit.status === 'running') return lookAtNested(work);
  if (isInFlight(unit) && unit.once) {
    const isDone = step.guard && (await guardOf(work)).verdict === 'done';
    return journal.note(
      isDone
        ? { type: 'step_skipped', ...place, reason: 'guarded' }
        : { type: 'step_uncertain', ...place, error: LOST },
    );
  }
  const passage = step.guard ? await passGuard(work) : true;
  if (passage !== true) return passage;
  try {
    if (step.task.kind === 'method') return await callMethod(work, step.task);
    if (step.task.kind === 'workflow') return await startNested(work, step.task.workflow);
    const prompt = await work.evaluate(step.task.prompt);
    journal.note({ type: 'step_started', ...place, until: work.until });
    const text = excerpt(typeof prompt === 'string' ? prompt : stringifyJson(prompt), 10_000);
    journal.note({ type: 'step_waiting', ...place, reason: 'approval', prompt: text });
  } catch (error) {
    journal.note(work.settlement(failureOf(error)));
  }
}

export async function expandStep(work: UnitWork): Promise<void> {
  const { step, scope, view, journal } = work;
  const items = await expand(step, scope, view);
  journal.note(
    Array.isArray(items) ? { type: 'step_expanded', step: step.name, items } : work.settlement(items),
  );
}

function guardOf({ turn, run, step, scope, now }: UnitWork) {
  return evaluateGuard({ methods: turn.methods, principal: run.principal, step, scope, now });
}

/** True once the guard says that the work is due, while this unit holds the lock on what it read. */
async function passGuard(work: UnitWork): Promise<true | number | void> {
  const { turn, journal, run, step, place, unit } = work;
  // Iterations whose guard is the same for all share their run's turn.
  const iteration = step.guard!.seesSelf ? (place.index ?? WHOLE_STEP) : WHOLE_STEP;
  let held: string | undefined;
  for (let count = 0; count < MOST_EVALUATIONS; count++) {
    const startedAt = work.now();
    const result = await guardOf(work);
    if (result.verdict === 'done') return journal.note({ type: 'step_skipped', ...place, reason: 'guarded' });
    if (result.verdict === 'failed')
      return isNotSent(result.outcome) ? NO_SINK_MS : journal.note(work.settlement(result.outcome));
    if (result.lock === null || result.lock === held) return true;
    turn.lease.assertHeld();
    const { isMine, holder, isNew } = await turn.locks.add({
      key: result.lock,
      run: run.id,
      step: step.name,
      iteration,
    });
    // A run that this one is nested in would wait for it for ever.
    if (run.ancestors.includes(holder) || (isMine && isNew && work.now() - startedAt < FRESH_MS)) return true;
    if (!isMine) {
      const isFirstWait = unit.reason !== 'guard';
      if ((isFirstWait || held) && (place.index ?? WHOLE_STEP) === iteration)
        journal.release({ step: step.name, iteration });
      if (isFirstWait) journal.note({ type: 'step_waiting', ...place, reason: 'guard', run: holder });
      return journal.stored;
    }
    held = result.lock;
  }
  return journal.note(work.settlement(UNSTEADY_GUARD));
}

function lookAtApproval(work: UnitWork): void {
  const { resolution, until } = work.unit;
  if (resolution?.outcome === 'succeeded') {
    const output = resolution.output ?? { approved: true, by: resolution.principal };
    work.journal.note({ type: 'step_succeeded', ...work.place, output });
  } else if (resolution) work.fail('approval_rejected', `"${resolution.principal}" rejected it.`);
  else if (until !== null && until <= work.now())
    work.fail('approval_timeout', 'No one approved it in time.');
}
