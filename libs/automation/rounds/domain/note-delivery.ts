import { WHOLE } from '../../receipts/domain/addresses.js';
import type { Commit } from './commit.js';
import type { Entry } from './entry.js';

export interface ReceiptRules {
  /** Whether every delivered record needs one, as for `reconcile` and `on_filtered: delete`. */
  keepsReceipts: boolean;
  givesRefs: boolean;
  canDelete: boolean;
}

/** Counts a delivery, and notes what it means for the record's receipts. */
export function noteDelivery(commit: Commit, entry: Entry, rules: ReceiptRules): void {
  const { drive } = commit;
  const { key, writes, answer, prepared, row, landed } = entry;
  const ends = prepared ? prepared.op === 'delete' || prepared.turned === 'mapped' : row!.op === 'delete';
  if (answer?.status === 'delivered') drive.delivered += 1;
  if (entry.progress) {
    // An event that is its own record has no later change that could need to find its elements.
    const isLone = key === prepared?.item.change && prepared.elements !== null;
    const isNeeded = rules.givesRefs || rules.canDelete;
    for (const { slot, op, ref } of landed) {
      if (ends || op === 'delete') forget(commit, key, slot);
      else if (isNeeded && (!isLone || rules.givesRefs)) keep(commit, key, slot, ref);
    }
  } else if (answer?.status === 'delivered' && !ends) {
    const ref = answer.ref ?? writes[0]?.ref ?? null;
    if (ref === null) drive.hasNaturalKeys = true;
    if (ref !== null || rules.keepsReceipts) keep(commit, key, WHOLE, ref);
    else forget(commit, key, WHOLE);
  } else if (ends && (answer?.status === 'delivered' || answer?.status === 'skipped'))
    forget(commit, key, WHOLE);
}

function keep(commit: Commit, key: string, slot: string, destination: string | null): void {
  commit.drive.hasReceiptedKeys = true;
  commit.receipts.set(`${slot} ${key}`, { key, slot, destination });
}

function forget(commit: Commit, key: string, slot: string): void {
  if (commit.drive.hasReceiptedKeys)
    commit.receipts.set(`${slot} ${key}`, { key, slot, destination: undefined });
}
