import { asKeyLines, linesOf } from '#database/lines';
import { fromMs, type Queryable, replanned, statement } from '#database/statement';

/*
 * JetStream drops a repeated id only at one message, and so one disk sync, for each event. Appends over HTTP
 * are packed, so their ids are indexed here. Ids of events published straight onto NATS are added as they
 * are read (`published`), so that an event sent both ways is still delivered once.
 */

export interface IdScope {
  threadId: string;
  windowMs: number;
}

/* Each statement takes the thread, the window, the ids and their time. They lock ids in order, which rules out deadlocks. */
const WINDOW = `$2 * interval '1 ms'`;
const IDS = linesOf('$3');
const INSERT = `insert into pawl.thread_ids as seen select $1::uuid, (select ${fromMs('$4')} + ${WINDOW}), false, id`;

const ADD = statement('add-ids', `${INSERT} from unnest(${IDS}) id order by id`);

/** As `claimIds` in half the time, for ids that are all new and distinct. It fails if one is not. */
export async function addIds(on: Queryable, scope: IdScope, ids: readonly string[], at: number) {
  await on.query(ADD, [scope.threadId, scope.windowMs, asKeyLines(ids), at]);
}

const CLAIM = statement<{ index: number }>(
  'claim-ids',
  `with given as materialized (select id, n from unnest(${IDS}) with ordinality given (id, n)),
   claimed as (
     ${INSERT} from given order by id
     on conflict (thread_id, id) do update set expires_at = excluded.expires_at, published = false
       where seen.expires_at <= ${fromMs('$4')}
     returning id)
   select n - 1 as index from given where id not in (select id from claimed)`,
);

/** Records ids as appended at `at`. Answers with those that were seen before. */
export async function claimIds(on: Queryable, scope: IdScope, given: readonly string[], at: number) {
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

const LOCK_MARK = statement<{ seq: number; now: number }>(
  'lock-id-mark',
  `insert into pawl.thread_id_marks as mark values ($1, 0)
   on conflict (thread_id) do update set seq = mark.seq
   returning seq, extract(epoch from clock_timestamp())::float8 * 1000 as now`,
);

/** Takes the thread's turn to append ids. Answers with the last batch whose ids are indexed. */
export async function lockIdMark(on: Queryable, { threadId }: IdScope) {
  return (await on.query(LOCK_MARK, [threadId]))[0]!;
}

const SET_MARK = statement('set-id-mark', 'update pawl.thread_id_marks set seq = $2 where thread_id = $1');

export async function setIdMark(on: Queryable, { threadId }: IdScope, seq: number): Promise<void> {
  await on.query(SET_MARK, [threadId, seq]);
}
