import type { Queryable } from '#database/statement';
import type { SinkClient } from '#delivery/sink-client';
import { type Drive, isHalted } from '../drives/domain/drive.js';
import { pageBytes } from '../drives/domain/page-size.js';
import { collectedOutcomes, ticketsOf } from '../ledger/domain/collected.js';
import { type LedgerRow, runnableRows } from '../ledger/domain/row.js';
import { lastDelivered } from '../ledger/store/delivered-keys.js';
import { dueChains, storedItems } from '../ledger/store/due-chains.js';
import { type KnownAddresses, NO_ADDRESSES } from '../receipts/domain/addresses.js';
import { findClaims, findReceipts } from '../receipts/store/receipts.js';
import { type Commit, emptyCommit, recount } from './domain/commit.js';
import type { Acquired } from './domain/plan-round.js';
import { mayBeVacated } from './domain/plan-writes.js';
import type { Prepared } from './domain/prepare.js';
import { dropUnchanged } from './domain/unchanged.js';
import { prepareSome } from './prepare-some.js';
import type { Program } from './program.js';
import { findFingerprints } from './store/fingerprints.js';

export type LedgerWork = Pick<Acquired, 'chains' | 'collected'> & { runnable: Map<number, Prepared> };

export const NO_LEDGER_WORK: LedgerWork = { chains: [], runnable: new Map(), collected: new Map() };

/** However small the page, every write that is in flight can be looked at in one round. */
const FEWEST_RECORDS = 256;

/** The due rows: those in flight with what the sink host says of them, the others through the current transform. */
export async function acquireLedgerWork(
  { database, sinks, program }: { database: Queryable; sinks: SinkClient; program: Program },
  drive: Drive,
  limit: number,
  now: number,
): Promise<LedgerWork> {
  const chains = await dueChains(database, drive.id, isHalted(drive), now, Math.max(limit, FEWEST_RECORDS));
  const inFlight = chains.flatMap(({ rows }) => rows.filter(({ reason }) => reason === 'in_flight'));
  const due = isHalted(drive) ? [] : runnableRows(chains, now, limit, pageBytes(limit));
  const [words, items] = await Promise.all([
    sinks.collect(inFlight.flatMap(ticketsOf)),
    storedItems(database, drive.id, due),
  ]);
  const { prepared } = await prepareSome(items, program.prepare);
  return {
    chains,
    runnable: new Map(prepared.map((each, index) => [due[index]!.position, each])),
    collected: new Map(inFlight.map((row) => [row.position, collectedOutcomes(row, words, now)])),
  };
}

/** Moves replayed rows whose record can now be named into that record's chain. Null if there are none. */
export async function rekeyRows(
  database: Queryable,
  drive: Drive,
  { chains, runnable }: LedgerWork,
): Promise<Commit | null> {
  const named = chains
    .flatMap(({ rows }) => rows)
    .filter(({ unkeyed, position }) => unkeyed && runnable.get(position)?.unkeyed === false);
  if (named.length === 0) return null;
  const keys = named.map(({ position }) => runnable.get(position)!.key);
  const delivered = await lastDelivered(database, drive.id, keys);
  const commit = emptyCommit(drive);
  named.forEach((before, index) => {
    const row: LedgerRow = {
      ...before,
      key: keys[index]!,
      unkeyed: false,
      superseded: before.superseded || delivered[index]! > before.position,
    };
    commit.rows.push({ row, item: null });
    recount(commit, before, row);
  });
  return commit;
}

/** Compares only now, and not when the page was read, because the page before may have changed the same records. */
export async function withoutUnchanged(database: Queryable, drive: Drive, items: Prepared[]) {
  const keys = items.filter(({ fingerprint }) => fingerprint).map(({ fingerprint }) => fingerprint!.key);
  const stored = await findFingerprints(database, drive.id, keys);
  return {
    stored,
    ...(stored.size > 0 ? dropUnchanged(items, stored, drive.salt) : { fresh: items, unchanged: [] }),
  };
}

/** Reads the receipts of only those records whose writes depend on them, and only if the drive has ever written one. */
export async function acquireAddresses(
  { database, program: { rules } }: { database: Queryable; program: Program },
  { receiptSet, hasNaturalKeys, hasReceiptedKeys }: Drive,
  items: Prepared[],
): Promise<KnownAddresses | null> {
  const placed = items.filter(
    ({ op, outcome }) => !outcome && (op === 'delete' || rules.hasEach || rules.givesRefs),
  );
  if (placed.length === 0) return null;
  const known = { ...NO_ADDRESSES, hasNaturalKeys, hasReceiptedKeys, copiesKey: rules.copiesKey };
  if (!hasReceiptedKeys) return known;
  const receipts = await findReceipts(database, receiptSet, [...new Set(placed.map(({ key }) => key))]);
  const vacated = mayBeVacated(items, placed, receipts);
  return { ...known, receipts, claims: await findClaims(database, receiptSet, vacated) };
}
