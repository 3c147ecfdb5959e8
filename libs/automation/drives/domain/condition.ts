import type { LedgerCounts } from '#client/answers';
import { backoffMs } from '#delivery/domain/settle-attempt';
import { OUTAGE_SUSPICION, suspicionOf } from '#delivery/domain/suspicion';
import { isFinal, type Outcome, type Trouble } from '#plugin/outcome';
import { type Drive, type DriveCondition, unresolved } from './drive.js';

/** A destination that has just passed a probe is trusted for a while: what fails then is the records' own. */
const TRUST = -8 * OUTAGE_SUSPICION;
const RETRY = { baseMs: 250, capMs: 5000 };
/** Probes that each leave an at-most-once item uncertain come far apart. */
const CAREFUL_RETRY = { baseMs: 1000, capMs: 60_000 };

/** Each try of a listing reads the source from its start. */
const LISTING_RETRY = { baseMs: 1000, capMs: 900_000 };

export interface Evidence {
  /** What the sink answered this round, and whether it was the item's first attempt. */
  answers: { outcome: Outcome; isFirst: boolean }[];
  /** Whether the sink confirmed or finally refused anything, which shows that it is up. */
  isUp: boolean;
  /** Whether anything is waiting to be sent. */
  hasWork: boolean;
}

export function isSuspected({ suspicion }: DriveCondition): boolean {
  return suspicion >= OUTAGE_SUSPICION;
}

/** Tells an outage from failing records. Retries of one record never add up to an outage. */
export function weigh(drive: DriveCondition, { answers, isUp, hasWork }: Evidence) {
  if (isUp) return { suspicion: isSuspected(drive) ? TRUST : 0, outage: null };
  const added = answers.reduce((sum, { outcome, isFirst }) => sum + (isFirst ? suspicionOf(outcome) : 0), 0);
  const suspicion = Math.min(OUTAGE_SUSPICION, drive.suspicion + added);
  if (suspicion < OUTAGE_SUSPICION || !hasWork) return { suspicion, outage: null };
  const failures = answers.flatMap(({ outcome }) => (!isFinal(outcome) && 'error' in outcome ? outcome : []));
  const last = failures.at(-1);
  const delayMs = Math.max(0, ...failures.map((each) => ('delayMs' in each ? each.delayMs : 0)));
  const cause = last && {
    code: delayMs > 0 ? 'rate_limited' : 'destination_down',
    message: `Record after record fails, so the drive waits and probes. ${last.error.message}`,
  };
  const fault = cause ??
    drive.lastError ?? { code: 'destination_down', message: 'Record after record fails.' };
  return { suspicion, outage: { ...fault, phase: 'degraded', delayMs } satisfies Setback as Setback };
}

export interface Setback extends Trouble {
  /** The least time to wait. */
  delayMs?: number;
}

export interface Situation {
  setback: Setback | null;
  suspicion: number;
  ledger: LedgerCounts;
  maxUnresolved: number;
  /** Whether the round has left an at-most-once item with no sure answer. */
  hasRisked: boolean;
  retry?: typeof RETRY;
  now: number;
  random: number;
}

export function nextCondition(drive: DriveCondition, situation: Situation): DriveCondition {
  const { setback, suspicion, now } = situation;
  if (!setback) {
    const count = unresolved(situation.ledger);
    const isFull = count >= situation.maxUnresolved;
    const message = `${count} items are unresolved, which reaches round.max_unresolved. New ones wait until some are resolved.`;
    const lastError = isFull ? { code: 'max_unresolved', message } : null;
    return { phase: isFull ? 'backpressure' : 'active', lastError, failures: 0, suspicion, retryAt: null };
  }
  const { phase, code, message, delayMs = 0 } = setback;
  const failures = drive.failures + 1;
  const policy =
    situation.retry ?? (situation.hasRisked && suspicion >= OUTAGE_SUSPICION ? CAREFUL_RETRY : RETRY);
  const retryAt =
    phase === 'blocked' ? null : now + Math.max(delayMs, backoffMs(policy, failures, situation.random));
  return { phase, lastError: { code, message }, failures, suspicion, retryAt };
}

/** For work that is no round: what kept one from starting, or a step of a listing of keys. */
export function conditionAfter(
  drive: Drive,
  setback: Setback | null,
  now: number,
  random = 0,
  work?: 'listing',
) {
  const { suspicion, ledger } = drive;
  const retry = work && LISTING_RETRY;
  return nextCondition(drive, {
    setback,
    suspicion,
    ledger,
    maxUnresolved: Infinity,
    hasRisked: false,
    retry,
    now,
    random,
  });
}
