import type { Database } from '#database/database';
import { type Queryable, replanned } from '#database/statement';
import type { Json } from '#expression/json';
import { Fenced } from '#slots/lease';
import { type Drive, MAIN_DRIVE, RECONCILE_DRIVE } from '../../drives/domain/drive.js';
import { fenceOf, isCurrent } from '../../drives/store/drives.js';
import { wakeDrives } from '../../drives/store/wake.js';
import { enqueueItems } from '../../ledger/store/controls.js';
import { keyHash, OPEN, readKey, storedKey } from '../../ledger/store/sql.js';
import { findFingerprints, forgetFingerprints } from '../../rounds/store/fingerprints.js';

/** The main drive as a pass found it. */
export type Pass = {
  main: string;
  /** Receipts that are listed, or delivered to, from now on get this number. */
  number: number;
  receiptSet: string;
  /** Ledger rows from here on are newer than the pass. */
  position: number;
};

const BEGIN = replanned<Pass & { receipts: number }>(
  `update pawl.drives set pass = pass + 1 where automation_id = $1 and name = '${MAIN_DRIVE}'
   returning id as main, pass as number, receipt_set as "receiptSet", next_position as position, receipts`,
);

/** Null if there are no receipts, and so nothing to delete. */
export async function beginPass(on: Queryable, automation: string): Promise<Pass | null> {
  const { receipts = 0, ...pass } = (await on.query(BEGIN, [automation]))[0] ?? {};
  return receipts > 0 ? (pass as Pass) : null;
}

/** Sharing the main drive's row keeps its commits out meanwhile, which would lock the same receipts in another order. */
const MARK = replanned(
  `update pawl.receipts set pass = $3 where receipt_set = $2 and pass < $3 and key_hash = any(array(
     select pawl.key_hash(key) from (select from pawl.drives where id = $1 for share) main, unnest($4::text[]) key))`,
);

export async function markListed(on: Queryable, { main, receiptSet, number }: Pass, keys: readonly string[]) {
  if (keys.length > 0) await on.query(MARK, [main, receiptSet, number, keys.map(storedKey)]);
}

/** Whether the main drive has not read one of these records, or not since it was deleted. */
export async function hasUnseen(on: Queryable, { main }: Pass, keys: readonly string[]): Promise<boolean> {
  const seen = await findFingerprints(on, main, keys);
  return keys.some((key) => !seen.has(key));
}

const RESTING = replanned<{ cursor: string }>(
  'select cursor::text from pawl.drives where id = $1 and pull_at is not null and cursor is not null',
);
const MOVE = replanned(
  `update pawl.drives set cursor = $2, revision = revision + 1
   where id = $1 and pull_at is not null and cursor = $3 and cursor <> $2`,
);

/** Changes the main drive's cursor if it is between two polls. Otherwise that is left to the next pass. */
export async function moveRestingMain(on: Queryable, { main }: Pass, move: (cursor: Json) => Json) {
  for (const { cursor } of await on.query(RESTING, [main]))
    await on.query(MOVE, [main, JSON.stringify(move(JSON.parse(cursor) as Json)), cursor]);
}

/** A record is left alone while the ledger holds news of it, or a delete that has failed already. */
const VANISHED = `pass < $3 and not exists (
  select from pawl.ledger where key_hash = ${keyHash('$1', 'r.item_key')} and ${OPEN}
    and (state <> 'dead' or position >= $4 or (op = 'delete' and not superseded)) offset 0)`;
const valuesOf = ({ main, receiptSet, number, position }: Pass) => [main, receiptSet, number, position];

const COUNT = replanned<{ vanished: number; all: number }>(
  `select count(*) filter (where ${VANISHED}) as vanished, count(*) as all from pawl.receipts r where receipt_set = $2`,
);

export async function countVanished(on: Queryable, pass: Pass) {
  return (await on.query(COUNT, valuesOf(pass)))[0]!;
}

const BATCH = 10_000;
const FENCE_MAIN = replanned('update pawl.drives set revision = revision + 1 where id = $1');
const NEXT_VANISHED = replanned<{ key: string; hash: string }>(
  `select item_key as key, encode(key_hash, 'hex') as hash from pawl.receipts r
   where receipt_set = $2 and key_hash > decode($5, 'hex') and ${VANISHED} order by key_hash limit ${BATCH}`,
);

/**
 * Puts deletes for the next vanished records into the main drive's ledger, where they take their place among each
 * record's changes. The main drive is fenced first, so none of its deliveries can slip between the look and the
 * deletes. Answers with where to go on, or null at the end.
 */
export function enqueueDeletes(database: Database, drive: Drive, pass: Pass, after: string, now: number) {
  return database.transaction(async (transaction) => {
    await transaction.query(FENCE_MAIN, [pass.main]);
    if (!(await isCurrent(transaction, fenceOf(drive)))) throw new Fenced();
    const found = await transaction.query(NEXT_VANISHED, [...valuesOf(pass), after]);
    const keys = new Map(found.map(({ key, hash }) => [readKey(key), hash]));
    const occurredAt = new Date(now).toISOString();
    const deletes = [...keys].map(([key, hash]) => {
      const change = `gone-${pass.number}-${hash}`;
      return {
        change,
        id: null,
        key,
        op: 'delete' as const,
        type: null,
        occurredAt,
        payload: null,
      };
    });
    await enqueueItems(transaction, drive.automationId, MAIN_DRIVE, deletes);
    await forgetFingerprints(transaction, pass.main, [...keys.keys()]);
    await wakeDrives(transaction, [pass.main]);
    return found.length < BATCH ? null : found.at(-1)!.hash;
  });
}

const RESTART = replanned<{ id: string }>(
  `update pawl.drives set cursor = $2, revision = revision + 1, pull_at = null
   where automation_id = $1 and name = '${RECONCILE_DRIVE}' returning id`,
);

/** Drops the pass that is under way. Another starts at once, and may be one that a person has confirmed. */
export async function restartPass(on: Queryable, automation: string, isConfirmed = false) {
  const drives = await on.query(RESTART, [automation, isConfirmed ? { isConfirmed } : null]);
  await wakeDrives(
    on,
    drives.map(({ id }) => id),
  );
}
