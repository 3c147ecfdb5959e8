import { pause } from '#host/repeat';
import { answerOf, type MethodAnswer } from '#models/domain/call';
import { DEFAULT_TIMEOUT_MS, failureOf, HOST_LOST, type Invocation } from '#models/methods';
import { DELIVERED, isNotSent, NOT_SENT } from '#plugin/outcome';
import type { Task } from '../graph/domain/graph.js';
import { RESEND_MS, settleUnit } from './domain/progress.js';
import { isInFlight } from './domain/run.js';
import type { UnitWork } from './unit-work.js';

type MethodTask = Task & { kind: 'method' };

/** One attempt. Its start is committed before anything leaves, and its result before what depends on it starts. */
export async function callMethod(work: UnitWork, task: MethodTask): Promise<void> {
  const { turn, journal, run, step, place, scope, now } = work;
  const method = await turn.method(task.model, task.method);
  const { isOnce } = method;
  let hasLeft = false;
  const invocation: Invocation = {
    ...(await work.arguments()),
    principal: run.principal,
    self: scope.self,
    run: scope.run,
    now,
    origin: run.id,
    traceparent: run.traceparent,
    author: { run: run.id, step: step.name },
    fence: { id: run.id, epoch: turn.lease.claim.epoch },
    timeoutMs: step.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    async beforeSending() {
      if (!hasLeft) {
        journal.note({ type: 'step_started', ...place, once: isOnce || undefined });
        await journal.stored;
      }
      hasLeft = true;
      turn.lease.assertHeld();
    },
  };
  let answer = await turn.methods.call(method, invocation);
  // While no sink service takes the call, asking again needs no event.
  while (isNotSent(answer.outcome) && !turn.isWindingDown) {
    await pause(RESEND_MS, turn.lease.yielding);
    if (!turn.isWindingDown) answer = await turn.methods.call(method, invocation);
  }
  const isLost = !isOnce && 'error' in answer.outcome && answer.outcome.error.code === HOST_LOST;
  const end = { ...answer, isOnce, outcome: isLost ? NOT_SENT : answer.outcome };
  if (hasLeft) {
    return turn.land((current) => {
      const unit = work.unitIn(current);
      if (isInFlight(unit))
        current.note(settleUnit(place, step, unit, end, now(), Math.random), answer.writes);
    });
  }
  journal.note({ type: 'step_started', ...place });
  journal.note(settleUnit(place, step, work.unit, end, now(), Math.random), answer.writes);
  // The guards of later steps read from the database.
  if (answer.writes.length > 0) await journal.stored;
}

/** A person has said what became of an uncertain call. If it succeeded, its records are written too, so that guards know. */
export async function settleResolved(work: UnitWork): Promise<void> {
  const { turn, journal, step, place, scope } = work;
  const { outcome, output, principal } = work.unit.resolution!;
  if (outcome === 'failed')
    return work.fail('resolved_as_failed', `"${principal}" found that it did not happen.`);
  let answer: MethodAnswer = answerOf(DELIVERED, output);
  try {
    const { model, method: name } = step.task as MethodTask;
    const method = await turn.method(model, name);
    const { inputs, idempotencyKey } = await work.arguments();
    const read = method.readInputs(inputs);
    // The call is past, so inputs that the method has since come to refuse are taken as they were given.
    const variables = {
      inputs: typeof read === 'string' ? inputs : read,
      self: scope.self,
      run: scope.run,
      idempotencyKey,
    };
    answer = await turn.methods.withWrites(method, answer, work.view, variables);
  } catch (error) {
    // The person's word stands, even if the model has changed so that nothing can be written.
    failureOf(error);
  }
  journal.note({ type: 'step_succeeded', ...place, output }, answer.writes);
  await journal.stored;
}
