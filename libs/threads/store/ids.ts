import { asKeyLines, linesOf } from '#database/lines';
import { fromMs, type Queryable, replanned, statement, toMs } from '#database/statement';

/*
 * JetStream drops a repeated id only at one message, and so one disk sync, for each event. Appends over HTTP
 * are packed, so their ids are indexed here. Ids of events published straight onto NATS are added as they
 * are read (`published`), so that an event sent both ways is still delivered once.
 */

export interface IdScope {
  threadId: string;
  windowMs: number;
}

/* Each statement takes the thread, the window and the ids. They lock ids in order, which rules out deadlocks. */
const WINDOW = `$2 * interval '1 ms'`;
const IDS = linesOf('$3');
const insertAt = (at: string) =>
  `insert into pawl.thread_ids as seen select $1::uuid, (select ${at} + ${WINDOW}), false, id`;

const ADD = statement('add-ids', `${insertAt('now()')} from unnest(${IDS}) id order by id`);

/** As `claimIds` in half the time, for ids that are all new and distinct. It fails if one is not. */
export async function addIds(on: Queryable, scope: IdScope, ids: readonly string[]): Promise<void> {
  await on.query(ADD, [scope.threadId, scope.windowMs, asKeyLines(ids)]);
}

const APPENDED_AT = `coalesce(${fromMs('$4')}, now())`;
const CLAIM = statement<{ index: number }>(
  'claim-ids',
  `with given as materialized (select id, n from unnest(${IDS}) with ordinality given (id, n)),
   claimed as (
     ${insertAt(APPENDED_AT)} from given order by id
     on conflict (thread_id, id) do update set expires_at = excluded.expires_at, published = false
       where seen.expires_at <= ${APPENDED_AT}
     returning id)
   select n - 1 as index from given where id not in (select id from claimed)`,
);

/** Records ids as appended now, or at `at`. Answers with those that were seen before. */
export async function claimIds(on: Queryable, scope: IdScope, given: readonly string[], at?: number) {
  const ids = [...new Set(given)];
  const seen = await on.query(CLAIM, [scope.threadId, scope.windowMs, asKeyLines(ids), at]);
  return new Set(seen.map(({ index }) => ids[index]!));
}

const PUBLISHED = `(
  select $1::uuid as thread_id, id, ${fromMs('at')} as at, n
  from unnest(${IDS}, $4::float8[]) with ordinality given (id, at, n)) given`;

const NOTE_PUBLISHED = replanned(
  `insert into pawl.thread_ids as seen
   select thread_id, max(at) + ${WINDOW}, true, id from ${PUBLISHED} group by thread_id, id order by id
   on conflict (thread_id, id) do update set expires_at = excluded.expires_at, published = true
     where seen.expires_at <= excluded.expires_at - ${WINDOW}`,
);

const FIND_APPENDED = replanned<{ index: number }>(
  `select n - 1 as index from ${PUBLISHED} join pawl.thread_ids seen using (thread_id, id)
   where not seen.published and seen.expires_at between at and at + 2 * ${WINDOW}`,
);

/** Notes ids that came straight from NATS. Answers with the indexes of those that HTTP had first. */
export async function notePublishedIds(on: Queryable, scope: IdScope, events: { id: string; at: number }[]) {
  const values = [
    scope.threadId,
    scope.windowMs,
    asKeyLines(events.map(({ id }) => id)),
    events.map(({ at }) => at),
  ];
  await on.query(NOTE_PUBLISHED, values);
  return new Set((await on.query(FIND_APPENDED, values)).map(({ index }) => index));
}

/* A thread's mark is the last message with ids up to which all of them are indexed. */

const MARK = statement<{ seq: number; now: number }>(
  'lock-id-mark',
  `insert into pawl.thread_id_marks as mark values ($1, 0)
   on conflict (thread_id) do update set seq = mark.seq
   returning seq, ${toMs('clock_timestamp()')} as now`,
);

/** In a transaction, this also takes the thread's turn to publish ids. */
export async function takeIdMark(on: Queryable, { threadId }: IdScope) {
  return (await on.query(MARK, [threadId]))[0]!;
}

const MOVE_MARK = statement(
  'move-id-mark',
  'update pawl.thread_id_marks set seq = $3 where thread_id = $1 and seq = $2',
);

/** Does nothing if another has moved it meanwhile. */
export async function moveIdMark(on: Queryable, { threadId }: IdScope, from: number, to: number) {
  await on.query(MOVE_MARK, [threadId, from, to]);
}
