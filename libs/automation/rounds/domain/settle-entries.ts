import { type Attempt, COLLECT_MS, settleAttempt, type Settlement } from '#delivery/domain/settle-attempt';
import { isInFlight, isNotSent } from '#plugin/outcome';
import { keptWhenDead, type Progress } from '../../ledger/domain/parts.js';
import { isOpen, isUnresolved, type LedgerRow } from '../../ledger/domain/row.js';
import type { Entry } from './entry.js';
import type { Plan } from './plan-round.js';

/** `passed`: delivered or skipped at once, with no row. `left`: untouched, and still in the page. */
export type Fate = LedgerRow | 'passed' | 'left';

/** What becomes of fresh items that were not sent: all stay in the page, those behind a ledger row join it, or all do. */
export type Unsent = 'leave' | 'hold' | 'set_aside';

const BEHIND: Settlement = {
  state: 'waiting',
  reason: 'behind',
  attempts: 0,
  nextAttemptAt: null,
  error: null,
};

export function rowOf(
  entry: Entry,
  settlement: Omit<Settlement, 'state'> & Pick<LedgerRow, 'state'>,
  isOnce = false,
): LedgerRow {
  const { position, key, deliveryKey, row, prepared, answer, deadlineAt } = entry;
  const ticket = answer?.status === 'waiting' && answer.reason === 'in_flight' ? answer.ticket : null;
  return {
    position,
    key,
    deliveryKey,
    op: prepared ? (prepared.turned === 'mapped' ? 'delete' : prepared.op) : row!.op,
    unkeyed: row?.unkeyed ?? prepared!.unkeyed,
    superseded: row?.superseded ?? false,
    ...settlement,
    // The last error stays, so that even a resolved row says why it was in the ledger.
    error: settlement.error ?? row?.error ?? null,
    ticket,
    deadlineAt: ticket === null ? null : deadlineAt,
    progress: entry.progress && progressIn(settlement.state, entry.progress, isOnce),
  };
}

function progressIn(state: LedgerRow['state'], progress: Progress, isOnce: boolean): Progress | null {
  return state === 'dead' ? keptWhenDead(progress, isOnce) : isOpen(state) ? progress : null;
}

/** Whether the record's older changes are now out of date: after a delivery, or a delete that found nothing to do. */
export function overtakes({ answer, prepared, landed }: Entry, fate: Fate): boolean {
  if (answer?.status === 'delivered' || (landed.length > 0 && fate !== 'left')) return true;
  const hasPassed = fate === 'passed' || (fate !== 'left' && fate.state === 'skipped');
  return hasPassed && (prepared?.op === 'delete' || prepared?.elements?.length === 0);
}

/**
 * Gives each entry its fate, keeping each record's order: once one of its changes is unresolved the later ones
 * are held in the ledger, and once one is left in the page the later ones are left too.
 */
export function settleEntries({ entries, held }: Plan, attempt: Attempt, unsent: Unsent): Fate[] {
  const { now } = attempt;
  const holds = unsent === 'leave' ? 'left' : 'held';
  const barriers = new Map<string, 'held' | 'left'>([...held].map((key) => [key, holds]));
  const inFlight = new Set(
    entries.filter(({ row, answer }) => row && answer && isInFlight(answer)).map(({ key }) => key),
  );

  /** A row that was not run. If it leads its chain it must be due; otherwise it waits for its turn. */
  const unmoved = (row: LedgerRow, leads: boolean): LedgerRow => {
    if (row.state === 'uncertain' || (row.reason !== 'in_flight' && (row.nextAttemptAt ?? now) > now))
      return row;
    const nextAttemptAt = !leads
      ? null
      : inFlight.has(row.key)
        ? now + COLLECT_MS
        : (row.nextAttemptAt ?? now);
    if (row.reason === 'in_flight')
      return { ...row, reason: 'behind', nextAttemptAt, ticket: null, deadlineAt: null };
    return nextAttemptAt === row.nextAttemptAt ? row : { ...row, nextAttemptAt };
  };

  const fateOf = (entry: Entry, barrier: 'held' | 'left' | undefined): Fate => {
    const { row, answer } = entry;
    // What was planned for an entry that no answer settles comes to nothing.
    const isSetAside = !row && !barrier && !entry.verdict && unsent === 'set_aside';
    if ((barrier || isSetAside) && !entry.hasAdvanced && (!answer || isNotSent(answer))) entry.landed = [];
    const outcome =
      answer && (!isNotSent(answer) || entry.hasAdvanced) ? answer : barrier ? null : entry.verdict;
    if (outcome === null && isSetAside) return rowOf(entry, { ...BEHIND, nextAttemptAt: now });
    if (outcome === null)
      return row ? unmoved(row, !barrier) : barrier === 'held' ? rowOf(entry, BEHIND) : 'left';
    if (outcome === 'superseded')
      return rowOf(entry, { ...BEHIND, state: outcome, reason: null, attempts: row!.attempts });
    if (!row && (outcome.status === 'delivered' || outcome.status === 'skipped')) return 'passed';
    return rowOf(
      entry,
      settleAttempt(outcome, row?.attempts ?? 0, attempt),
      attempt.delivery === 'at_most_once',
    );
  };

  const open = new Map<string, number[]>();
  const fates: Fate[] = [];
  for (const entry of entries) {
    const barrier = barriers.size > 0 ? barriers.get(entry.key) : undefined;
    const fate = fateOf(entry, barrier);
    const index = fates.push(fate) - 1;
    if (open.size > 0 && overtakes(entry, fate)) {
      for (const older of open.get(entry.key)?.splice(0) ?? [])
        fates[older] = { ...(fates[older] as LedgerRow), superseded: true };
    }
    if (fate === 'left') barriers.set(entry.key, 'left');
    else if (fate !== 'passed' && isOpen(fate.state)) {
      if (!barrier && isUnresolved(fate.state)) barriers.set(entry.key, holds);
      open.getOrInsert(entry.key, []).push(index);
    }
  }
  return fates;
}
