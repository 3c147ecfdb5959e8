import { type Queryable, replanned, statement } from '#database/statement';

const LAGS = replanned<{ automationId: string; paused: boolean; lag: number }>(
  `select automation_id as "automationId", paused, (tail.seq - at.seq + at.rest + (
       select coalesce(sum(events - 1), 0) from pawl.thread_batches b
       where b.thread = d.thread and b.seq > at.seq and b.seq <= tail.seq))::bigint as lag
   from pawl.drives d join unnest($1::text[], $2::bigint[]) tail (thread, seq) using (thread),
     lateral (select coalesce((cursor->>'seq')::bigint, 0) as seq, coalesce((cursor->>'left')::int, 0) as rest) at
   where tail.seq > at.seq or (tail.seq = at.seq and at.rest > 0)`,
);

/** In events, for each drive that is behind its thread. */
export function threadLags(on: Queryable, states: ReadonlyMap<string, { last_seq: number }>) {
  return on.query(LAGS, [[...states.keys()], [...states.values()].map(({ last_seq }) => last_seq)]);
}

const SLOWEST_READER = statement<{ seq: number | null }>(
  'slowest-reader',
  `select min(coalesce((cursor->>'seq')::bigint, 0)) as seq from pawl.drives where thread = $1`,
);

export async function slowestReader(on: Queryable, thread: string): Promise<number | null> {
  return (await on.query(SLOWEST_READER, [thread]))[0]!.seq;
}
