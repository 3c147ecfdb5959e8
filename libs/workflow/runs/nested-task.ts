import { Problem } from '#client/problem';
import { outputFault } from '#models/domain/call';
import { DEEPEST_NESTING } from '../graph/domain/workflow.js';
import type { RunCommand } from './domain/decide.js';
import { isFinished, isSettled, type RunState } from './domain/run.js';
import { errorOf, outputsOf } from './domain/views.js';
import type { RunLog } from './run-log.js';
import { unfinishedNested } from './store/read-runs.js';
import type { UnitWork } from './unit-work.js';

/** A step has one nested run for each idempotency key. If that has failed it is resumed, and if it was cancelled, replaced. */
export async function startNested(work: UnitWork, workflow: string): Promise<void> {
  const { turn, journal, run, place } = work;
  const { principal } = run;
  if (run.ancestors.length >= DEEPEST_NESTING)
    return work.fail('too_deep', `Workflows may nest ${DEEPEST_NESTING} deep.`);
  const { inputs, idempotencyKey } = await work.arguments();
  const found = await turn.log.graphs.current(principal, workflow);
  await journal.stored;
  turn.lease.assertHeld();
  const { resets } = run.steps.get(place.step)!;
  // No caller's request_id can hold a tab.
  const start = (key: string) =>
    turn.log.start(found, {
      principal,
      inputs,
      requestId: `${principal}\t${key}`,
      ancestors: [...run.ancestors, run.id],
      traceparent: run.traceparent,
    });
  let nested = await start(work.step.idempotencyKey ? idempotencyKey : `${idempotencyKey} ${resets}`);
  while (nested.status === 'cancelled') nested = await start(`after ${nested.id}`);
  const { id } = nested;
  if (id === run.id || run.ancestors.includes(id))
    return work.fail('too_deep', 'The idempotencyKey names a run that this one is nested in.');
  if (nested.status === 'failed') await tell(turn.log, id, { command: 'resume', from: null, principal });
  await turn.land((current) => {
    const unit = work.unitIn(current);
    if (unit.status !== 'running' && !isSettled(unit))
      current.note({ type: 'step_started', ...place, run: id, until: work.until });
  });
  if (!journal.isOutdated) await lookAtNested(work);
}

export async function lookAtNested(work: UnitWork): Promise<void> {
  const { turn, journal, run, unit, place } = work;
  const id = unit.run!;
  const head = await turn.log.find(id, { withEvents: false });
  if (!head) return work.fail('workflow_failed', `The nested run ${id} no longer exists.`);
  const nested = isFinished(head.status) ? await turn.log.load(id) : undefined;
  // It may have been resumed between the two reads.
  if (nested && isFinished(nested.status)) return settleNested(work, nested);
  if (unit.until !== null && unit.until <= work.now()) {
    await cancelNested(turn.log, run, id);
    return work.fail('timeout', `The nested run ${id} did not finish in time.`);
  }
  const reason = head.status === 'suspended' ? 'workflow' : null;
  if (reason !== unit.reason) journal.note({ type: 'step_waiting', ...place, reason });
}

function settleNested(work: UnitWork, nested: RunState): void {
  const { run, place, journal } = work;
  if (nested.status === 'cancelled')
    return work.fail('workflow_cancelled', `The nested run ${nested.id} was cancelled.`);
  const error = errorOf(nested);
  if (error) {
    // The innermost cause is the one that helps, however deep it lies.
    const cause = error.message.replace(/^The nested run .*? failed at "[\w-]+": /, '');
    const code = error.code === 'too_deep' ? error.code : 'workflow_failed';
    return work.fail(code, `The nested run ${nested.id} failed at "${error.step}": ${cause}`);
  }
  const output = outputsOf(nested);
  const fault = outputFault(output);
  if (fault && run.graph.steps.values().some(({ reads }) => reads.has(place.step)))
    return work.fail(fault.code, fault.message);
  journal.note({ type: 'step_succeeded', ...place, output: fault ? null : output });
}

/** Only a run's own: one that it shares through an `idempotencyKey` is another's to cancel. */
export async function cancelNested(log: RunLog, { id, principal }: RunState, only?: string): Promise<void> {
  for (const nested of await unfinishedNested(log.database, id))
    if (only === undefined || nested === only) await tell(log, nested, { command: 'cancel', principal });
}

/** A refusal means that the run has moved on by itself, which the next look shows. */
async function tell(log: RunLog, id: string, command: RunCommand): Promise<void> {
  try {
    await log.command(id, command);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
  }
}
