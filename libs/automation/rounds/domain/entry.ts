import type { Outcome } from '#plugin/outcome';
import type { WriteItem } from '#plugin/sink';
import { answerParts, type Part, type Progress } from '../../ledger/domain/parts.js';
import type { LedgerRow } from '../../ledger/domain/row.js';
import type { Prepared } from './prepare.js';

/** One item in a round: a ledger row, or a fresh item of the page. */
export interface Entry {
  position: number;
  key: string;
  deliveryKey: string;
  row: LedgerRow | null;
  /** Null for a row that is not run this round. */
  prepared: Prepared | null;
  /** What was settled without the sink. */
  verdict: Outcome | 'superseded' | null;
  /** What the sink said, in this round or to an earlier one. */
  answer: Outcome | null;
  /** When an answer that is still in flight counts as unknown. */
  deadlineAt: number | null;
  /** What goes to the sink. */
  writes: readonly WriteItem[];
  /** Null for an item that is one plain write. */
  progress: Progress | null;
  /** The parts that took effect, or that need no write, and whether any got a final answer. */
  landed: readonly Part[];
  hasAdvanced: boolean;
}

const NONE: readonly never[] = [];

export function newEntry(
  { position, key, deliveryKey }: Pick<Entry, 'position' | 'key' | 'deliveryKey'>,
  row: LedgerRow | null,
  prepared: Prepared | null,
): Entry {
  return {
    position,
    key,
    deliveryKey,
    row,
    prepared,
    verdict: null,
    answer: null,
    deadlineAt: null,
    writes: NONE,
    progress: row?.progress ?? null,
    landed: NONE,
    hasAdvanced: false,
  };
}

/** Gives the entry the answers to its writes, which lie in `outcomes` from `at` on. */
export function answerEntry(
  entry: Entry,
  outcomes: readonly Outcome[],
  at: number,
  deadlineAt: number,
): void {
  entry.deadlineAt = deadlineAt;
  if (!entry.progress) entry.answer = outcomes[at]!;
  else {
    const answered = answerParts(entry.progress, outcomes.slice(at, at + entry.progress.sent.length));
    Object.assign(entry, answered, { landed: [...entry.landed, ...answered.landed] });
  }
}

/** Deals a write's outcomes out to the entries that it was made of. */
export function answerEntries(
  entries: readonly Entry[],
  outcomes: readonly Outcome[],
  deadlineAt: number,
): void {
  let at = 0;
  for (const entry of entries) {
    answerEntry(entry, outcomes, at, deadlineAt);
    at += entry.writes.length;
  }
}
