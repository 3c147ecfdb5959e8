import { isInFlight, type Outcome } from '#plugin/outcome';
import type { LedgerRow } from './row.js';

/** A host that seems gone may only be reconnecting to NATS, so it gets this long to come back. */
const GONE_GRACE_MS = 3000;

const UNKNOWN: Outcome = {
  status: 'uncertain',
  error: {
    code: 'outcome_unknown',
    message: 'The write may or may not have happened: its answer was lost with a service, or never came.',
  },
};

/** What collects the answers that an in-flight row waits for. */
export function ticketsOf({ progress, ticket }: LedgerRow): string[] {
  return progress ? progress.sent.map((part) => part.ticket!) : [ticket!];
}

/** What the sink host's words on an in-flight row amount to, and the row's deadline from now on. */
export function collectedOutcomes(row: LedgerRow, words: ReadonlyMap<string, Outcome | 'gone'>, now: number) {
  const tickets = ticketsOf(row);
  const isGone = tickets.some((ticket) => words.get(ticket) === 'gone');
  const deadlineAt = isGone ? Math.min(row.deadlineAt!, now + GONE_GRACE_MS) : row.deadlineAt!;
  const outcomes = tickets.map((ticket): Outcome => {
    const word = words.get(ticket);
    if (typeof word === 'object' && !isInFlight(word)) return word;
    return now >= deadlineAt ? UNKNOWN : { status: 'waiting', reason: 'in_flight', ticket };
  });
  return { outcomes, deadlineAt };
}
