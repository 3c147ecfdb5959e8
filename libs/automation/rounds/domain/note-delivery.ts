import type { Drive } from '../../drives/domain/drive.js';
import { WHOLE } from '../../receipts/domain/addresses.js';
import { type Commit, emptyCommit } from './commit.js';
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

/**
 * Receipts for records that are about to be sent. If the round never commits and a record leaves the source
 * before the page is read again, nothing else would tell a reconcile pass that the destination has it.
 */
export function expectDeliveries(drive: Drive, entries: readonly Entry[]): Commit {
  const commit = emptyCommit(drive);
  for (const entry of entries) {
    for (const { slot, ref } of expectedOf(entry)) {
      commit.drive.hasReceiptedKeys = true;
      commit.receipts.set(`${slot} ${entry.key}`, {
        key: entry.key,
        slot,
        destination: ref,
        expectedAt: drive.revision,
      });
    }
  }
  return commit;
}

/** Takes back the receipts that were expected for what the destination then refused. */
export function withdrawRefused({ receipts }: Commit, entries: readonly Entry[], expectedAt: number): void {
  for (const { key, answer, progress } of entries) {
    for (const slot of progress?.refused ?? (answer?.status === 'failed' && !answer.retry ? [WHOLE] : [])) {
      if (!receipts.has(`${slot} ${key}`))
        receipts.set(`${slot} ${key}`, { key, slot, destination: undefined, expectedAt });
    }
  }
}

/** A ledger row is sent again as it is, and so needs none. */
function expectedOf({ row, prepared, progress, writes }: Entry) {
  if (row || prepared!.turned) return [];
  return (progress?.sent ?? [{ ...writes[0]!, slot: WHOLE }]).filter(({ op }) => op === 'upsert');
}

function keep(commit: Commit, key: string, slot: string, destination: string | null): void {
  commit.drive.hasReceiptedKeys = true;
  commit.receipts.set(`${slot} ${key}`, { key, slot, destination });
}

function forget(commit: Commit, key: string, slot: string): void {
  if (commit.drive.hasReceiptedKeys)
    commit.receipts.set(`${slot} ${key}`, { key, slot, destination: undefined });
}
