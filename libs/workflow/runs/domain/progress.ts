import type { RunFact, StepPlace } from '#client/run-answers';
import { settleAttempt } from '#delivery/domain/settle-attempt';
import type { Json } from '#expression/json';
import type { Outcome } from '#plugin/outcome';
import type { Step } from '../../graph/domain/graph.js';
import type { Dependency } from '../../graph/domain/order.js';
import { awaitsPerson, isSettled, type RunState, type Unit } from './run.js';

type Standing = Pick<Unit, 'status' | 'reason'>;

/** For a dependency that is settled. A guarded skip counts as success. */
export function isMet(on: Dependency['on'], { status, reason }: Standing): boolean {
  return (
    on === 'always' ||
    (on === 'failed' ? status === 'failed' : status === 'succeeded' || reason === 'guarded')
  );
}

/** `isBusy` says that a step's last result is not yet stored. */
export function readiness(
  run: RunState,
  { depends }: Step,
  isBusy: (step: string) => boolean,
): 'ready' | 'unmet' | 'waiting' {
  let isReady = true;
  for (const { step, on } of depends) {
    const { whole } = run.steps.get(step)!;
    if (!isSettled(whole) || isBusy(step)) isReady = false;
    else if (!isMet(on, whole)) return 'unmet';
  }
  return isReady ? 'ready' : 'waiting';
}

export function failedStep({ graph, steps }: RunState): string | undefined {
  return [...steps].find(
    ([name, { whole }]) => whole.status === 'failed' && !graph.steps.get(name)!.allowFailure,
  )?.[0];
}

const within = (least: number, most: number, ms: number) => Math.min(most, Math.max(least, ms));

/** Every 2 s for a lock that a call holds, and after a minute ever less often, since then a person probably does. */
const lockPollMs = (waitedMs: number) => within(within(10, 2000, waitedMs / 4), 30_000, waitedMs / 30);
/** A nested run says when it changes, so this only makes up for a lost hint. */
const nestedPollMs = (waitedMs: number) => within(500, 60_000, waitedMs);

/** When a unit that is not settled needs looking at next. */
export function wakeAt(unit: Unit, now: number): number {
  const { resolution, reason, run, since, until } = unit;
  if (resolution) return now;
  if (reason === 'retry') return until!;
  if (reason === 'guard') return now + lockPollMs(now - since);
  if (run !== null) return Math.min(until ?? Infinity, now + nestedPollMs(now - since));
  return awaitsPerson(unit) ? (until ?? Infinity) : now;
}

export interface AttemptEnd {
  outcome: Outcome;
  output: Json;
  isOnce: boolean;
  /** Whether a failure came after the method had taken effect. */
  tookEffect?: boolean;
}

export const RESEND_MS = 250;

/** What an attempt's end means for its unit, by the rule that ledger items follow too. */
export function settleUnit(
  place: StepPlace,
  step: Step,
  unit: Unit,
  end: AttemptEnd,
  now: number,
  random: () => number,
): RunFact {
  const { outcome, output, isOnce } = end;
  const delivery = isOnce ? 'at_most_once' : 'at_least_once';
  const { state, error, attempts, nextAttemptAt } = settleAttempt(outcome, unit.attempts, {
    delivery,
    retry: step.retry,
    now,
    random,
  });
  if (state === 'delivered' || state === 'skipped') return { type: 'step_succeeded', ...place, output };
  if (state === 'uncertain') return { type: 'step_uncertain', ...place, error: error! };
  if (state !== 'dead') {
    const until = new Date(error ? nextAttemptAt! : now + RESEND_MS).toISOString();
    return { type: 'step_retrying', ...place, error, attempts, until };
  }
  // A resume would repeat a step that is merely failed.
  if (!isOnce || !end.tookEffect) return { type: 'step_failed', ...place, error: error! };
  return {
    type: 'step_uncertain',
    ...place,
    error: { ...error!, message: `It took effect, but: ${error!.message}` },
  };
}
