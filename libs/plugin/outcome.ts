import type { Fault } from '#client/answers';

/** What became of one item. Sinks and round consumers both answer in these terms. */
export type Outcome =
  /** Confirmed. `ref` is the destination's own id for the record, if it gave one. */
  | { status: 'delivered'; ref?: string }
  /** There was nothing to do. */
  | { status: 'skipped' }
  /** Not an attempt: the destination asked for a pause. */
  | { status: 'waiting'; reason: 'rate_limited'; delayMs: number; error: Fault }
  /** Not an attempt: the write was never started. */
  | { status: 'waiting'; reason: 'not_sent' }
  /** Not an attempt: its `transform.call` has not answered yet. The engine gives this one. */
  | { status: 'waiting'; reason: 'calling' }
  /** Started and not yet answered. The engine gives this one, and `ticket` collects the answer. */
  | { status: 'waiting'; reason: 'in_flight'; ticket: string }
  /** It may have been applied. `outage` says that the cause looks like the destination, not the record. */
  | { status: 'uncertain'; error: Fault; outage?: boolean }
  /** Certainly not applied. With `retry` it may pass later; without, it is refused for good. */
  | { status: 'failed'; retry: boolean; error: Fault; outage?: boolean };

export const DELIVERED: Outcome = { status: 'delivered' };
export const SKIPPED: Outcome = { status: 'skipped' };
export const NOT_SENT: Outcome = { status: 'waiting', reason: 'not_sent' };

export function refused(code: string, message: string): Outcome {
  return { status: 'failed', retry: false, error: { code, message } };
}

export function isNotSent(outcome: Outcome): boolean {
  return outcome.status === 'waiting' && outcome.reason === 'not_sent';
}

export function isInFlight(outcome: Outcome): boolean {
  return outcome.status === 'waiting' && outcome.reason === 'in_flight';
}

/** Whether the record's next change may follow. */
export function isFinal(outcome: Outcome): boolean {
  const { status } = outcome;
  return status === 'delivered' || status === 'skipped' || (status === 'failed' && !outcome.retry);
}

/** A problem of the whole drive. A `degraded` one is tried again; a `blocked` one waits for a command. */
export interface Trouble extends Fault {
  phase: 'degraded' | 'blocked';
}

/** Thrown by a port when no item can pass. From `write` it means that the call's items may be sent again. */
export class DriveFault extends Error {
  override readonly name = 'DriveFault';

  constructor(
    readonly phase: Trouble['phase'],
    readonly code: string,
    message: string,
  ) {
    super(message);
  }

  /** By name, because a plugin may have its own copy of this class. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Error && value.name === 'DriveFault';
  }

  get trouble(): Trouble {
    return { phase: this.phase, code: this.code, message: this.message };
  }
}

/** Whether what a plugin answered is an outcome that the engine can store. */
export function isOutcome(value: unknown): value is Outcome {
  if (value === DELIVERED) return true;
  const { status, reason, error, ref, delayMs, ticket } = (value ?? {}) as Record<string, unknown>;
  const { code, message } = (error ?? {}) as Record<string, unknown>;
  const hasError = typeof code === 'string' && typeof message === 'string';
  if (status === 'waiting') {
    if (reason === 'rate_limited')
      return hasError && typeof delayMs === 'number' && delayMs >= 0 && delayMs < 1e12;
    return reason === 'not_sent' || (reason === 'in_flight' && typeof ticket === 'string');
  }
  if (status === 'delivered') return ref === undefined || typeof ref === 'string';
  return status === 'skipped' || ((status === 'failed' || status === 'uncertain') && hasError);
}
