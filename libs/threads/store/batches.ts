import { type Queryable, statement, UNSYNCED } from '#database/statement';

/* Intake packs many events into one message. Their counts are kept here, so that lag reads in events. */

const RECORD = statement(
  'record-batch',
  `insert into pawl.thread_batches (thread, seq, events) select $1, $2, $3 from ${UNSYNCED}
   on conflict (thread, seq) do update set events = excluded.events`,
);

export async function recordBatch(on: Queryable, thread: string, seq: number, events: number): Promise<void> {
  await on.query(RECORD, [thread, seq, events]);
}

const COUNT = statement<{ extra: number }>(
  'count-packed-events',
  `select coalesce(sum(events - 1), 0) as extra from pawl.thread_batches
   where thread = $1 and seq > $2 and seq <= $3`,
);

/** The number of events in the messages after one sequence, up to another. */
export async function countEvents(
  on: Queryable,
  thread: string,
  after: number,
  last: number,
): Promise<number> {
  if (last <= after) return 0;
  return last - after + (await on.query(COUNT, [thread, after, last]))[0]!.extra;
}

const FORGET = statement('forget-batches', 'delete from pawl.thread_batches where thread = $1 and seq < $2');

export async function forgetBatches(on: Queryable, thread: string, before = Number.MAX_SAFE_INTEGER) {
  await on.query(FORGET, [thread, before]);
}
