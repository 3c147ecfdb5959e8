import { type Queryable, replanned, UNSYNCED } from '#database/statement';
import { wakeSlotsSql } from '#slots/store';
import type { ThreadCursor } from '#threads/domain/cursor';
import { ROUNDS_ROLE } from '../domain/drive.js';

/* A wake that answers true has made a free slot due, so a worker should be told. */

/** A drive that is backing off, full or halted has no use for news of an append. */
const LISTENING = `not paused and phase = 'active'`;

const WAKE_READERS = replanned<object>(
  wakeSlotsSql(`select id from pawl.drives, ${UNSYNCED} where thread = any($1) and ${LISTENING}`),
);

export async function wakeReaders(database: Queryable, threads: string[]): Promise<boolean> {
  return (await database.query(WAKE_READERS, [threads])).length > 0;
}

const WAKE_LAGGING = replanned<object>(
  wakeSlotsSql(`
    select id from pawl.drives d
    left join unnest($1::text[], $2::bigint[], $3::text[]) tail (thread, seq, time) using (thread)
    where d.thread is not null and ${LISTENING}
      and ((cursor->>'seq')::bigint is distinct from tail.seq or cursor->>'time' <> tail.time or cursor->>'left' <> '0')`),
);

/** Wakes each drive whose cursor is not at its thread's tail, whether it lags or the stream has changed. */
export async function wakeLagging(database: Queryable, tails: Map<string, ThreadCursor>): Promise<boolean> {
  const cursors = [...tails.values()];
  const values = [[...tails.keys()], cursors.map(({ seq }) => seq), cursors.map(({ time }) => time)];
  return (await database.query(WAKE_LAGGING, values)).length > 0;
}

/** What a command, or a changed connection, does to a drive that was backing off or blocked. */
export const FRESH_START = `phase = 'active', last_error = null, failures = 0, suspicion = 0, retry_at = null`;

const CLEAR_TROUBLE = replanned<{ id: string }>(
  `update pawl.drives set ${FRESH_START}, revision = revision + 1
   where (phase in ('degraded', 'blocked') or (thread is null and pull_at is null)) and automation_id in (select automation_id from pawl.uses where collection = 'connections' and name = $1)
   returning id`,
);

const WAKE_DRIVES = replanned<object>(wakeSlotsSql('select unnest($1::uuid[])'));

export async function wakeDrives(on: Queryable, ids: string[]): Promise<void> {
  await on.query(WAKE_DRIVES, [ids]);
}

/** Lets the drives that had trouble, and those whose source stays open, try a connection's new version at once. */
export async function retryUsersOf(transaction: Queryable, connection: string): Promise<void> {
  const drives = await transaction.query(CLEAR_TROUBLE, [connection]);
  await wakeDrives(
    transaction,
    drives.map(({ id }) => id),
  );
}

/** A new slot goes on from the drive's epoch, so that its first claim outranks every earlier one. */
const REPAIR_SLOTS = replanned<object>(
  `insert into pawl.slots (id, role, epoch, due_at)
   select id, '${ROUNDS_ROLE}', epoch, now() from pawl.drives d
   where not exists (select from pawl.slots where id = d.id) for key share skip locked
   on conflict do nothing returning id`,
);

export async function repairSlots(database: Queryable): Promise<boolean> {
  return (await database.query(REPAIR_SLOTS)).length > 0;
}
