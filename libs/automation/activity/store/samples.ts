import { Parameters, type Queryable, replanned, statement, tableOf } from '#database/statement';
import { LIMITS } from '#documents/domain/limits';
import type { Json } from '#expression/json';
import { MAIN_DRIVE } from '../../drives/domain/drive.js';
import { endOf, KEPT } from '../domain/series.js';

/** An automation that is not as its last sample saw it. */
export interface Stirred {
  id: string;
  name: string;
  delivered: number;
  /** Changes whenever its lag may have. */
  place: string;
  /** Whether its thread's tail shows that it has no lag. */
  isAtTail: boolean;
  cursor: Json;
  ahead: string[];
}

/** Without a `lag`, the last one stands, and the automation is found again by the next sample. */
export type Sample = Stirred & { lag?: number | null };

const TAKE_TURN = statement<{ taken: boolean }>(
  'take-sampling-turn',
  `select pg_try_advisory_xact_lock(hashtext('pawl.activity')) as taken`,
);

/** False while another replica samples. */
export async function takeTurn(transaction: Queryable): Promise<boolean> {
  return (await transaction.query(TAKE_TURN))[0]!.taken;
}

/* Only a thread's tail is known here, so a halted drive of another source that tells its lag is asked each time. */
const STIRRED = replanned<Stirred>(
  `select d.automation_id as id, (select name from pawl.automations where id = d.automation_id), total.delivered,
     now.place, d.cursor, d.ahead,
     coalesce((d.cursor->>'seq')::bigint = tail.seq and d.cursor->>'left' = '0', false) as "isAtTail"
   from pawl.drives d
     join (select automation_id, sum(delivered)::bigint as delivered from pawl.drives group by 1) total using (automation_id)
     left join pawl.activity_marks m using (automation_id)
     left join unnest($1::text[], $2::bigint[]) tail (thread, seq) using (thread),
     lateral (select concat_ws(' ', jsonb_hash_extended(d.cursor, 0), cardinality(d.ahead), tail.seq) as place) now
   where d.name = '${MAIN_DRIVE}' and (total.delivered is distinct from m.delivered or now.place is distinct from m.place
     or (d.thread is null and m.lag is not null and (d.paused or d.phase <> 'active')))
   order by m.measured_at nulls first`,
);

/** Those whose lag was measured longest ago come first. `tails` has the last sequence of each thread. */
export function findStirred(on: Queryable, tails: Map<string, number>): Promise<Stirred[]> {
  return on.query(STIRRED, [[...tails.keys()], [...tails.values()]]);
}

/** Adds what has changed since each mark to the periods that hold `second`, and moves the marks. */
export async function writeSamples(on: Queryable, second: number, samples: Sample[]): Promise<void> {
  const p = new Parameters();
  const given = tableOf(p, 'given', samples, {
    id: ['uuid', ({ id }) => id],
    delivered: ['bigint', ({ delivered }) => delivered],
    place: ['text', ({ place, lag }) => (lag === undefined ? null : place)],
    lag: ['bigint', ({ lag }) => lag ?? null],
  });
  const periods = tableOf(p, 'periods', KEPT, {
    period: ['int', ({ period }) => period],
    ends: ['bigint', ({ period }) => endOf(second, period)],
    kept: ['int', ({ period, count }) => Math.min(period * count, Math.ceil(LIMITS.retentionMs / 1000))],
  });
  const sql = `
    with seen as materialized (
      select given.id, given.delivered, given.place, greatest(0, given.delivered - coalesce(m.delivered, 0)) as added,
        m.lag as lag_before, case when given.place is null then m.lag else given.lag end as lag,
        case when given.place is null then m.measured_at else now() end as measured_at,
        case when given.delivered > coalesce(m.delivered, 0) then ${p.add(second, 'bigint')} else m.delivered_in end as delivered_in
      from ${given} join pawl.automations a on a.id = given.id left join pawl.activity_marks m on m.automation_id = a.id
      for key share of a skip locked),
    marked as (
      insert into pawl.activity_marks select id, delivered, place, lag, measured_at, delivered_in from seen
      on conflict (automation_id) do update set (delivered, place, lag, measured_at, delivered_in) =
        (excluded.delivered, excluded.place, excluded.lag, excluded.measured_at, excluded.delivered_in))
    insert into pawl.activity as old
    select id, period, ends, added, lag_before, lag, to_timestamp(ends + kept + period) from seen, ${periods}
    where added > 0 or coalesce(lag, 0) <> coalesce(lag_before, 0)
    on conflict (automation_id, period, ends) do update set delivered = old.delivered + excluded.delivered, lag = excluded.lag`;
  await on.query(replanned(sql), p.values);
}
