import type { Outcome } from '#plugin/outcome';
import type { LedgerRow } from './row.js';

/** A host that seems gone may only be reconnecting to NATS, so it gets this long to come back. */
const GONE_GRACE_MS = 3000;

/** What the sink host's word on an in-flight row amounts to, and the row's deadline from now on. */
export function collectedOutcome(row: LedgerRow, word: Outcome | 'gone' | undefined, now: number) {
  const deadlineAt = word === 'gone' ? Math.min(row.deadlineAt!, now + GONE_GRACE_MS) : row.deadlineAt!;
  const isAnswered = typeof word === 'object' && !(word.status === 'waiting' && word.reason === 'in_flight');
  const message =
    'The write may or may not have happened: its answer was lost with a service, or never came.';
  const unanswered: Outcome =
    now >= deadlineAt
      ? { status: 'uncertain', error: { code: 'outcome_unknown', message } }
      : { status: 'waiting', reason: 'in_flight', ticket: row.ticket! };
  return { outcome: isAnswered ? word : unanswered, deadlineAt };
}
