import type { Fault } from '#client/answers';
import type { Outcome } from '#plugin/outcome';
import type { Delivery } from '#plugin/sink';

export interface RetryPolicy {
  baseMs: number;
  capMs: number;
  maxAttempts: number;
}

export interface Settlement {
  state: 'delivered' | 'skipped' | 'retrying' | 'waiting' | 'uncertain' | 'dead';
  reason: 'rate_limited' | 'in_flight' | 'calling' | 'behind' | null;
  attempts: number;
  nextAttemptAt: number | null;
  error: Fault | null;
}

export interface Attempt {
  delivery: Delivery;
  retry: RetryPolicy;
  now: number;
  /** In [0, 1). */
  random: () => number;
}

/** How soon the answer of a write that is still in flight is asked for again. */
export const COLLECT_MS = 250;

/** Doubles with each failure up to the cap. The jitter takes off up to half, so that retries spread out. */
export function backoffMs(
  { baseMs, capMs }: Omit<RetryPolicy, 'maxAttempts'>,
  failures: number,
  random: number,
) {
  return Math.ceil(Math.min(capMs, baseMs * 2 ** Math.min(failures - 1, 60)) * (1 - random / 2));
}

/** What an outcome means for an item that had `before` attempts. The one place where delivery modes differ. */
export function settleAttempt(
  outcome: Outcome,
  before: number,
  { delivery, retry, now, random }: Attempt,
): Settlement {
  const attempts = before + 1;
  const settled = (
    state: Settlement['state'],
    error: Fault | null = null,
    nextAttemptAt: number | null = null,
  ) => {
    return { state, reason: null, attempts, nextAttemptAt, error };
  };
  const retried = (error: Fault): Settlement =>
    attempts >= retry.maxAttempts
      ? settled('dead', { ...error, message: `${error.message} (gave up after ${attempts} attempts)` })
      : settled('retrying', error, now + backoffMs(retry, attempts, random()));
  const waiting = (reason: Settlement['reason'], delayMs: number, error: Fault | null = null): Settlement => {
    return { state: 'waiting', reason, attempts: before, nextAttemptAt: now + delayMs, error };
  };
  switch (outcome.status) {
    case 'delivered':
    case 'skipped':
      return settled(outcome.status);
    case 'failed':
      return outcome.retry ? retried(outcome.error) : settled('dead', outcome.error);
    case 'uncertain':
      return delivery === 'at_most_once' ? settled('uncertain', outcome.error) : retried(outcome.error);
    case 'waiting':
      if (outcome.reason === 'rate_limited') return waiting('rate_limited', outcome.delayMs, outcome.error);
      return outcome.reason === 'not_sent' ? waiting('behind', 0) : waiting(outcome.reason, COLLECT_MS);
  }
}
