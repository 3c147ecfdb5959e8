import type { OpenState } from '#client/answers';
import { retention } from '#database/expiry';
import { Parameters, type Queryable, replanned } from '#database/statement';
import { LIMITS } from '#documents/domain/limits';
import { stringifyJson } from '#expression/json';
import type { SourceItem } from '#plugin/source';
import { keyHash, keyHashes, storedKey, UNRESOLVED } from './sql.js';

/* Commands call these with the drive's row locked and its generation raised, so no round commits meanwhile. */

/** The rows of these keys, of this cause, or with neither all. */
export interface Selection {
  states: OpenState[];
  keys?: string[];
  cause?: string;
}

interface Moved {
  count: number;
  unkeyed: number;
  /** The stored keys of the rows that were uncertain, and so held their records. */
  holding: string[];
}

/** Moves a drive's selected rows out of one state. */
async function move(
  on: Queryable,
  drive: string,
  from: OpenState,
  { keys, cause }: Selection,
  change: string,
) {
  const p = new Parameters();
  const [id, state] = [p.add(drive, 'uuid'), p.add(from, 'text')];
  const rows = keys
    ? `key_hash = any(${keyHashes(id, p.add(keys.map(storedKey), 'text[]'))})`
    : `drive_id = ${id}`;
  const ofCause = cause === undefined ? '' : `and cause = ${p.add(cause, 'text')}`;
  const sql = `
    with moved as (
      update pawl.ledger set ${change}, updated_at = now() where ${rows} and state = ${state} ${ofCause} returning unkeyed, item_key)
    select count(*), count(*) filter (where unkeyed) as unkeyed,
      coalesce(array_agg(item_key) filter (where ${state} = 'uncertain'), '{}') as holding from moved`;
  return (await on.query(replanned<Moved>(sql), p.values))[0]!;
}

/** Makes the rows due now. Answers with their number. */
export async function replayRows(on: Queryable, drive: string, selection: Selection) {
  let replayed = 0;
  // Rows that are retrying already go first, or those that this makes retrying would be counted twice.
  for (const state of selection.states.toSorted(
    (a, b) => Number(b === 'retrying') - Number(a === 'retrying'),
  )) {
    const { count } = await move(
      on,
      drive,
      state,
      selection,
      `state = 'retrying', reason = null, next_attempt_at = now()`,
    );
    replayed += count;
    if (state === 'retrying' || count === 0) continue;
    await on.query(
      replanned(`update pawl.drives set ${state} = ${state} - $2, retrying = retrying + $2 where id = $1`),
      [drive, count],
    );
  }
  return replayed;
}

const DOUBT_KEYS = replanned(
  `with doubted as (update pawl.ledger set unkeyed = true where drive_id = $1 and state = 'dead' and not unkeyed returning 1)
   update pawl.drives set unkeyed = unkeyed + (select count(*) from doubted) where id = $1`,
);

/** Under a new mapping a dead row may belong to another record, so its replay must find out which, and what came since. */
export async function doubtKeys(on: Queryable, drive: string): Promise<void> {
  await on.query(DOUBT_KEYS, [drive]);
}

const DOUBT_ATTEMPTS = replanned(
  `with tried as (
     select position, state from pawl.ledger
     where drive_id = $1 and state in ('retrying', 'waiting') and attempts > 0),
   doubted as (
     update pawl.ledger set state = 'uncertain', reason = null, next_attempt_at = null, ticket = null,
       deadline_at = null, updated_at = now()
     where drive_id = $1 and position in (select position from tried))
   update pawl.drives set uncertain = uncertain + (select count(*) from tried),
     retrying = retrying - (select count(*) from tried where state = 'retrying'),
     waiting = waiting - (select count(*) from tried where state = 'waiting')
   where id = $1`,
);

/**
 * For a sink that has become at-most-once. A row keeps only its last error, so any of its attempts may have had an effect.
 * One whose first attempt is in flight becomes uncertain by itself, unless its answer comes.
 */
export async function doubtAttempts(on: Queryable, drive: string): Promise<void> {
  await on.query(DOUBT_ATTEMPTS, [drive]);
}

const LEAD_ON = replanned(
  `update pawl.ledger set next_attempt_at = now()
   where next_attempt_at is null and state <> 'uncertain' and ctid = any(array(
     select head.ctid from unnest(${keyHashes('$1', '$2::text[]')}) hash,
       lateral (select ctid from pawl.ledger where key_hash = hash and ${UNRESOLVED} order by position limit 1) head))`,
);

/** Resolves uncertain or dead rows without sending, and lets what waited behind them go on. */
export async function discardRows(on: Queryable, drive: string, selection: Selection): Promise<number> {
  let discarded = 0;
  for (const state of selection.states) {
    const tombstone = `state = 'discarded', item = null, expires_at = now() + ${retention(LIMITS.retentionMs)}`;
    const { count, unkeyed, holding } = await move(on, drive, state, selection, tombstone);
    discarded += count;
    const sql = `update pawl.drives set ${state} = ${state} - $2, unkeyed = unkeyed - $3 where id = $1`;
    await on.query(replanned(sql), [drive, count, unkeyed]);
    await on.query(LEAD_ON, [drive, holding]);
  }
  return discarded;
}

const ENQUEUE = replanned(
  `with drive as (
     update pawl.drives set next_position = next_position + cardinality($2::text[]), waiting = waiting + cardinality($2::text[])
     where automation_id = $1 and name = $5 returning id, salt, next_position - cardinality($2::text[]) as first)
   insert into pawl.ledger (drive_id, position, key_hash, item_key, delivery_key, op, unkeyed, superseded, state, reason,
     attempts, next_attempt_at, item)
   select id, first + n - 1, ${keyHash('id', 'key')}, key, salt || '-' || change, op, false,
     false, 'waiting', 'behind', 0, now(), item
   from drive, unnest($2::text[], $3::text[], $4::text[], $6::text[]) with ordinality given (key, change, item, op, n)`,
);

/** Adds items that come from a command or a reconcile pass rather than from the source. They are due at once, in their records' order. */
export async function enqueueItems(
  on: Queryable,
  automation: string,
  drive: string,
  items: SourceItem[],
): Promise<void> {
  const keys = items.map(({ key, change }) => storedKey(key ?? change));
  await on.query(ENQUEUE, [
    automation,
    keys,
    items.map(({ change }) => change),
    items.map(stringifyJson),
    drive,
    items.map(({ op }) => op),
  ]);
}
