import type { Queryable } from '#database/statement';
import type { SinkClient } from '#delivery/sink-client';
import { type Drive, isHalted } from '../drives/domain/drive.js';
import { pageBytes } from '../drives/domain/page-size.js';
import { collectedOutcome } from '../ledger/domain/collected.js';
import { type LedgerRow, runnableRows } from '../ledger/domain/row.js';
import { lastDelivered } from '../ledger/store/delivered-keys.js';
import { dueChains, storedItems } from '../ledger/store/due-chains.js';
import type { KnownAddresses } from '../receipts/domain/addresses.js';
import { findReceipts, takenDestinations } from '../receipts/store/receipts.js';
import { type Commit, emptyCommit, recount } from './domain/commit.js';
import type { Acquired } from './domain/plan-round.js';
import type { Prepared } from './domain/prepare.js';
import { prepareSome } from './page-feed.js';
import type { Program } from './program.js';

export type LedgerWork = Pick<Acquired, 'chains' | 'runnable' | 'collected'>;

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
    sinks.collect(inFlight.map(({ ticket }) => ticket!)),
    storedItems(database, drive.id, due),
  ]);
  const { prepared } = await prepareSome(items, program.prepare);
  return {
    chains,
    runnable: new Map(prepared.map((each, index) => [due[index]!.position, each])),
    collected: new Map(
      inFlight.map((row) => [row.position, collectedOutcome(row, words.get(row.ticket!), now)]),
    ),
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

/** Reads receipts only for a round that deletes, and only if the drive has ever written one. */
export async function acquireAddresses(
  { database, program }: { database: Queryable; program: Program },
  drive: Drive,
  items: Prepared[],
): Promise<KnownAddresses | null> {
  const keys = [...new Set(items.filter(({ op }) => op === 'delete').map(({ key }) => key))];
  if (keys.length === 0) return null;
  const { receiptSet, hasNaturalKeys, hasReceiptedKeys } = drive;
  const receipts = hasReceiptedKeys
    ? await findReceipts(database, receiptSet, keys)
    : new Map<string, string>();
  const doubtful = hasReceiptedKeys && hasNaturalKeys ? keys.filter((key) => !receipts.has(key)) : [];
  const taken =
    doubtful.length > 0 ? await takenDestinations(database, receiptSet, doubtful) : new Set<string>();
  return { receipts, taken, hasNaturalKeys, hasReceiptedKeys, copiesKey: program.copiesKey };
}
