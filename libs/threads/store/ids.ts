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

const encode = ({ threadId }: IdScope, ids: readonly string[]) =>
  ids.map((id) => threadId + JSON.stringify(id));

const CLAIM = replanned<{ index: number }>(
  `with given as materialized (
     select pawl.key_hash(id) as hash, n from json_array_elements_text($1) with ordinality given (id, n)),
   claimed as (
     insert into pawl.thread_ids as seen
     select hash, ${fromMs('$2')} + $3 * interval '1 ms', false from given order by hash
     on conflict (hash) do update set expires_at = excluded.expires_at, published = false
       where seen.expires_at <= ${fromMs('$2')}
     returning hash)
   select n - 1 as index from given where hash not in (select hash from claimed)`,
);

/** Records distinct ids as appended at `at`. Answers with the indexes of those that were seen before. */
export async function claimIds(on: Queryable, scope: IdScope, ids: readonly string[], at: number) {
  const seen = await on.query(CLAIM, [JSON.stringify(encode(scope, ids)), at, scope.windowMs]);
  return new Set(seen.map(({ index }) => index));
}

const FIND_SEEN = replanned<{ index: number }>(
  `select n - 1 as index from json_array_elements_text($1) with ordinality given (id, n)
   where (select expires_at from pawl.thread_ids where hash = pawl.key_hash(id)) > now()`,
);

/** The ids that an append would drop just now. It claims none. */
export async function findSeenIds(on: Queryable, scope: IdScope, ids: string[]): Promise<string[]> {
  return (await on.query(FIND_SEEN, [JSON.stringify(encode(scope, ids))])).map(({ index }) => ids[index]!);
}

const PUBLISHED = `(
  select pawl.key_hash(id) as hash, ${fromMs('at')} as at, n
  from unnest($1::text[], $2::float8[]) with ordinality given (id, at, n)) given`;
const WINDOW = `$3 * interval '1 ms'`;

const NOTE_PUBLISHED = replanned(
  `insert into pawl.thread_ids as seen
   select hash, max(at) + ${WINDOW}, true from ${PUBLISHED} group by hash order by hash
   on conflict (hash) do update set expires_at = excluded.expires_at, published = true
     where seen.expires_at <= excluded.expires_at - ${WINDOW}`,
);

const FIND_APPENDED = replanned<{ index: number }>(
  `select n - 1 as index from ${PUBLISHED} join pawl.thread_ids seen using (hash)
   where not seen.published and seen.expires_at between at and at + 2 * ${WINDOW}`,
);

/** Notes ids that came straight from NATS. Answers with the indexes of those that HTTP had first. */
export async function notePublishedIds(on: Queryable, scope: IdScope, events: { id: string; at: number }[]) {
  const values = [
    encode(
      scope,
      events.map(({ id }) => id),
    ),
    events.map(({ at }) => at),
    scope.windowMs,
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
