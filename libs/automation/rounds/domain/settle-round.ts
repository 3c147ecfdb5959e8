import { type Attempt, settleAttempt } from '#delivery/domain/settle-attempt';
import { ticketOf } from '#delivery/domain/wire';
import { isFinal, isInFlight, isNotSent, NOT_SENT, type Outcome, type Trouble } from '#plugin/outcome';
import type { Page } from '#plugin/source';
import { type Evidence, nextCondition, weigh } from '../../drives/domain/condition.js';
import { type Drive, isHalted, unresolved } from '../../drives/domain/drive.js';
import type { LedgerRow } from '../../ledger/domain/row.js';
import type { Next } from '../../timers/domain/cadence.js';
import { type Commit, emptyCommit, recount } from './commit.js';
import { answerEntry, type Entry } from './entry.js';
import { noteDelivery, type ReceiptRules } from './note-delivery.js';
import type { Acquired, Plan } from './plan-round.js';
import type { Prepared } from './prepare.js';
import { overtakes, rowOf, settleEntries } from './settle-entries.js';
import { salted } from './unchanged.js';

export interface RoundResult extends Attempt, ReceiptRules {
  /** The page, if this round took all that was left of it. */
  wholePage: Page | null;
  trouble: Trouble | null;
  maxUnresolved: number;
  isKeyed: boolean;
  nextPoll: Next | null;
}

/** By outcome, how many items a round settled or set aside. */
export type Tally = Partial<Record<LedgerRow['state'], number>>;

/** About a minute's worth. */
const PATIENT_PROBES = 20;

/** Turns a plan whose entries have their answers into one commit. Also gives the items that stay in the page. */
export function settleRound(drive: Drive, acquired: Acquired, plan: Plan, result: RoundResult) {
  const isOnce = result.delivery === 'at_most_once';
  const { suspicion, outage } = weigh(drive, evidenceOf(drive, plan));
  const setback = result.trouble ?? outage;
  // A whole page of records that fail like an outage would hide those behind it, so in the end it is set aside.
  // Each takes twice as long as the last, because a real outage must not flood the ledger.
  const isInDoubt =
    setback === outage &&
    outage?.code === 'destination_down' &&
    drive.failures >= PATIENT_PROBES &&
    Number.isInteger(Math.log2(drive.failures / PATIENT_PROBES)) &&
    result.wholePage?.more !== false;
  const entries = outage ? plan.entries.map((entry) => blameDestination(entry, isOnce)) : plan.entries;
  const fates = settleEntries(
    { ...plan, entries },
    result,
    isInDoubt ? 'set_aside' : setback ? 'leave' : 'hold',
  );

  const commit = emptyCommit(drive);
  const left: Prepared[] = [];
  const tally: Tally = {};
  entries.forEach((entry, index) => {
    const fate = fates[index]!;
    const hasIntent = isOnce && entry.writes.length > 0;
    if (typeof fate === 'string') {
      if (fate === 'left') left.push(entry.prepared!);
      if (hasIntent) commit.removed.push(entry.position);
    } else if (fate !== entry.row || hasIntent) {
      commit.rows.push({ row: fate, item: entry.row || hasIntent ? null : entry.prepared!.item });
      recount(commit, entry.row, fate);
    }
    if (overtakes(entry, fate)) noteOvertaking(commit, entry, acquired, result.isKeyed);
    if (
      fate === 'passed' ||
      (fate !== 'left' && (fate.state !== entry.row?.state || fate.attempts > entry.row.attempts))
    ) {
      const outcome =
        fate !== 'passed' ? fate.state : entry.answer?.status === 'delivered' ? 'delivered' : 'skipped';
      tally[outcome] = (tally[outcome] ?? 0) + 1;
    }
    if (fate !== 'left') noteDelivery(commit, entry, result);
    if (!entry.row && (fate !== 'left' || hasIntent)) noteFingerprint(commit, entry, fate !== 'left');
  });
  for (const { key, rows, isCut } of acquired.chains)
    if (isCut) commit.parked.push({ key, position: rows.at(-1)!.position });

  const next = commit.drive;
  next.nextPosition += acquired.fresh.length;
  if (result.wholePage && left.length === 0) {
    next.cursor = result.wholePage.cursor;
    next.pullAt = pullAtAfter(result.wholePage, result);
    next.ahead = result.wholePage.more ? without(drive.ahead, result.wholePage) : [];
  } else {
    const settled = entries.filter(({ row }, index) => !row && fates[index] !== 'left');
    next.ahead = [
      ...drive.ahead,
      ...acquired.unchanged,
      ...settled.map(({ prepared }) => prepared!.item.change),
    ];
  }
  if (!isHalted(drive)) {
    const { maxUnresolved, now } = result;
    const situation = {
      setback,
      suspicion,
      ledger: next.ledger,
      maxUnresolved,
      hasRisked:
        isOnce &&
        plan.entries.some(
          ({ answer }) => answer?.status === 'uncertain' || (answer !== null && isInFlight(answer)),
        ),
      now,
      random: result.random(),
    };
    Object.assign(next, nextCondition(drive, situation));
  }
  return { commit, left, tally };
}

/**
 * The commit that goes before an at-most-once write. Should the round die, its items are in the ledger as in
 * flight, and the page does not offer them again. `settleRound` starts from the same drive and replaces all this.
 */
export function recordIntents(
  drive: Drive,
  acquired: Acquired,
  plan: Plan,
  write: string,
  deadlineAt: number,
  attempt: Attempt,
) {
  const commit = emptyCommit(drive);
  commit.drive.nextPosition += acquired.fresh.length;
  commit.drive.ahead = [...drive.ahead, ...acquired.unchanged];
  let sent = 0;
  plan.sendable.forEach((planned) => {
    const entry = { ...planned };
    const answers = entry.writes.map((): Outcome => ({
      status: 'waiting',
      reason: 'in_flight',
      ticket: ticketOf(write, sent++),
    }));
    answerEntry(entry, answers, 0, deadlineAt);
    const row = rowOf(entry, settleAttempt(entry.answer!, entry.row?.attempts ?? 0, attempt));
    commit.rows.push({ row, item: entry.row ? null : entry.prepared!.item });
    recount(commit, entry.row, row);
    if (entry.row) return;
    commit.drive.ahead.push(entry.prepared!.item.change);
    noteFingerprint(commit, entry, true);
  });
  return commit;
}

function evidenceOf(drive: Drive, { entries }: Plan): Evidence {
  const isUp = entries.some(({ answer, hasAdvanced }) => hasAdvanced || (answer !== null && isFinal(answer)));
  const answered = isUp ? [] : entries.filter(({ answer }) => answer !== null && !isNotSent(answer));
  return {
    isUp,
    answers: answered.map(({ answer, row }) => ({ outcome: answer!, isFirst: !row?.attempts })),
    hasWork: unresolved(drive.ledger) > 0 || entries.some(({ writes }) => writes.length > 0),
  };
}

/** In an outage, a failure that looks like one is not the item's attempt, unless it may not be repeated. */
function blameDestination(entry: Entry, isOnce: boolean): Entry {
  const { answer } = entry;
  const isRepeatable = answer?.status === 'failed' || (answer?.status === 'uncertain' && !isOnce);
  return isRepeatable && answer.outage ? { ...entry, answer: NOT_SENT } : entry;
}

function noteOvertaking(
  commit: Commit,
  { key, position, row }: Entry,
  { withDead }: Acquired,
  isKeyed: boolean,
): void {
  if (row || (withDead.size > 0 && withDead.has(key))) commit.superseding.push({ key, position });
  if (isKeyed && commit.drive.unkeyed > 0) commit.deliveredKeys.push({ key, position });
}

/** An item that is in the ledger counts as seen. One whose intent was taken back does not. */
function noteFingerprint({ drive, fingerprints }: Commit, { prepared }: Entry, isSeen: boolean): void {
  const { key, value = null } = prepared!.fingerprint ?? {};
  if (key !== undefined) fingerprints.set(key, isSeen && value !== null ? salted(drive.salt, value) : null);
}

function pullAtAfter({ more, againInMs }: Page, { now, nextPoll }: RoundResult): number | null {
  if (more) return null;
  return againInMs === undefined ? (nextPoll?.(now) ?? null) : now + Math.ceil(againInMs);
}

function without(ahead: string[], { items }: Page): string[] {
  if (ahead.length === 0) return ahead;
  const passed = new Set(items.map(({ change }) => change));
  return ahead.filter((change) => !passed.has(change));
}
