import type { Outcome } from '#plugin/outcome';

/**
 * A destination that is down often still answers, with the same errors that single records can cause. So
 * failures in a row add up to a suspicion, and at this level the destination counts as down: after 16
 * records whose failure looks like an outage, or 128 whose failure does not.
 */
export const OUTAGE_SUSPICION = 128;

export function suspicionOf(outcome: Outcome): number {
  if (outcome.status === 'waiting') return outcome.reason === 'rate_limited' ? 8 : 0;
  if (outcome.status === 'uncertain' || (outcome.status === 'failed' && outcome.retry))
    return outcome.outage ? 8 : 1;
  return 0;
}
