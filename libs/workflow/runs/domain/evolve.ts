import type { RunEvent, RunFact, StepPlace } from '#client/run-answers';
import { isFinished, isSettled, newStep, newUnit, type RunState, type StepState, type Unit } from './run.js';

/** An event as it is stored. Its `seq` is its place in the log. */
export type Logged = RunFact & Pick<RunEvent, 'at'>;

/** Stands for every iteration that has had no event, so that a run's memory follows the length of its log. */
const UNTOUCHED = Object.freeze(newUnit());

/** Folds one event into the state. It changes the state in place, because a copy for each of 100,000 iterations would not do. */
export function evolve(run: RunState, event: Logged): RunState {
  run.seq += 1;
  switch (event.type) {
    case 'run_started':
      return Object.assign(run, {
        inputs: event.inputs,
        principal: event.principal,
        ancestors: event.ancestors,
        traceparent: event.traceparent,
        startedAt: event.at,
      });
    case 'run_suspended':
      return Object.assign(run, { status: 'suspended' });
    case 'run_succeeded':
    case 'run_failed':
    case 'run_cancelled':
      return Object.assign(run, { status: event.type.slice('run_'.length), finishedAt: event.at });
    case 'run_resumed':
      reopen(run, event.from);
      return Object.assign(run, { status: 'running', finishedAt: null });
    case 'step_expanded': {
      const step = run.steps.get(event.step)!;
      Object.assign(step, {
        items: event.items,
        iterations: event.items.map(() => UNTOUCHED),
        open: event.items.length,
      });
      sumUp(step);
      return run;
    }
    default:
      evolveStep(run.steps.get(event.step)!, event);
      if (!isFinished(run.status)) run.status = 'running';
      return run;
  }
}

function evolveStep(step: StepState, event: Logged & StepPlace): void {
  if (event.index === null) {
    // A resumed `forEach` may be settled as a whole, if what it depends on has turned out otherwise.
    for (const [index, unit] of step.iterations.entries())
      if (!isSettled(unit)) evolveUnit(touch(step, index), event);
    return evolveUnit(step.whole, event);
  }
  const unit = touch(step, event.index);
  evolveUnit(unit, event);
  if (isSettled(unit) && --step.open === 0) sumUp(step);
}

function touch({ iterations }: StepState, index: number): Unit {
  return iterations[index] === UNTOUCHED ? (iterations[index] = newUnit()) : iterations[index]!;
}

function evolveUnit(unit: Unit, event: Logged & StepPlace): void {
  const become = (status: Unit['status'], reason: Unit['reason'] = null) => {
    unit.status = status;
    unit.reason = reason;
    unit.resolution = null;
    unit.isHeldBack = false;
    unit.until = 'until' in event && event.until ? Date.parse(event.until) : null;
  };
  switch (event.type) {
    case 'step_started':
      become('running');
      Object.assign(unit, { once: event.once === true, run: event.run ?? null, since: Date.parse(event.at) });
      break;
    case 'step_waiting':
      if (event.reason === 'guard') become('pending');
      unit.reason = event.reason;
      Object.assign(unit, {
        run: event.run ?? unit.run,
        prompt: event.prompt ?? null,
        since: Date.parse(event.at),
      });
      break;
    case 'step_retrying':
      become('pending', 'retry');
      unit.isHeldBack = event.attempts === unit.attempts;
      Object.assign(unit, { error: event.error ?? unit.error, attempts: event.attempts, run: null });
      break;
    case 'step_resolved':
      unit.resolution = { outcome: event.outcome, output: event.output, principal: event.principal };
      break;
    case 'step_skipped':
      become('skipped', event.reason);
      unit.error = unit.run = null;
      break;
    default:
      // A retry that fails in its guard never starts, and is an attempt all the same.
      if (unit.status === 'running' || unit.reason === 'retry') unit.attempts += 1;
      if (unit.status !== 'running') unit.run = null;
      become(
        event.type === 'step_succeeded' ? 'succeeded' : event.type === 'step_failed' ? 'failed' : 'uncertain',
      );
      unit.error = 'error' in event ? event.error : null;
      unit.output = 'output' in event ? event.output : null;
  }
}

function sumUp(step: StepState): void {
  const { iterations } = step;
  const whole = (step.whole = newUnit());
  if (step.open > 0) return void (whole.status = 'running');
  const failed = iterations.filter(({ status }) => status === 'failed');
  const isGuarded = iterations.length > 0 && iterations.every(({ reason }) => reason === 'guarded');
  whole.status = failed.length > 0 ? 'failed' : isGuarded ? 'skipped' : 'succeeded';
  whole.reason = isGuarded ? 'guarded' : null;
  whole.output = iterations.map(({ output }) => output);
  if (failed.length === 0) return;
  const { code, message } = failed[0]!.error!;
  whole.error = { code, message: `${failed.length} of ${iterations.length} iterations failed. ${message}` };
}

/** What failed, and what was skipped because of a dependency, is open again. From a step on, everything is. */
function reopen({ graph, steps }: RunState, from: string | null): void {
  const isUnfinished = ({ status, reason }: Unit) => status === 'failed' || reason === 'dependency';
  for (const { name, allowFailure } of graph.steps.values()) {
    const step = steps.get(name)!;
    if (from !== null && (name === from || graph.follows(name, from)))
      steps.set(name, newStep(step.resets + 1));
    else if (!isUnfinished(step.whole) || (allowFailure && step.whole.status === 'failed')) continue;
    else if (step.items === null) step.whole = newUnit();
    else {
      step.open = step.iterations.filter(isUnfinished).length;
      step.iterations = step.iterations.map((unit) => (isUnfinished(unit) ? UNTOUCHED : unit));
      sumUp(step);
    }
  }
}
