import type { Principal } from '#access/entities';
import type { Fault } from '#client/answers';
import type { AutomationSummary, Overview, OverviewFilter, OverviewTotals } from '#client/watch-answers';
import { Parameters, type Queryable, replanned } from '#database/statement';
import { memberOf, parseJson } from '#expression/json';
import { OPEN_STATES } from '../../ledger/domain/row.js';
import { frameOf, type Period, pointsOf, SPARKLINE } from '../domain/series.js';
import { periodsOf } from './read-activity.js';

export interface OverviewQuery {
  /** Part of a name, in either case. */
  search: string;
  show: OverviewFilter;
  after?: string;
  limit: number;
}

/** An automation's place in `WORST_FIRST`, and its name. */
export const OVERVIEW_CURSOR = /^\d\.[\w-]+$/;

/** The first that holds gives an automation its place. Within one they go by name, so rows seldom move. */
const AILING = [
  `phase = 'blocked'`,
  `phase = 'degraded'`,
  `phase = 'backpressure'`,
  'uncertain > 0',
  'dead > 0',
];
const WORST_FIRST = [...AILING, 'retrying > 0', `phase = 'paused'`, 'is_flowing', 'true'];
const SHOWN: Record<OverviewFilter, string> = {
  all: 'true',
  ailing: `place < ${AILING.length}`,
  paused: `phase = 'paused'`,
};

const counts = (of: (state: string) => string) =>
  `json_build_object(${OPEN_STATES.map((state) => `'${state}', ${of(state)}`).join(', ')})`;

type Row = Pick<AutomationSummary, 'name' | 'phase' | 'lag' | 'delivered' | 'ledger'> & {
  place: number;
  state: string;
  error: string | null;
  periods: Period[];
};

type Found = { rows: Row[]; totals: Omit<OverviewTotals, 'rates'>; periods: Period[] };

/** Reads only counters and samples, and documents only for the page. */
export async function readOverview(
  on: Queryable,
  caller: Principal,
  query: OverviewQuery,
): Promise<Overview> {
  const frame = frameOf(SPARKLINE, Date.now());
  const [place = '-1', name = ''] = query.after?.split('.') ?? [];
  // Postgres takes no NUL, and no name has a space.
  const search = query.search.replaceAll('\0', ' ');
  const p = new Parameters();
  const [period, first] = [p.add(frame.period, 'int'), p.add(frame.first, 'bigint')];
  const sql = `
    with summed as (
      select automation_id as id, sum(delivered) as delivered, sum(retrying) as retrying, sum(waiting) as waiting,
        sum(uncertain) as uncertain, sum(dead) as dead,
        case when bool_and(paused) then 'paused'
          when bool_or(phase = 'blocked' and not paused) then 'blocked'
          when bool_or(phase = 'degraded' and not paused) then 'degraded'
          when bool_or(phase = 'backpressure' and not paused) then 'backpressure' else 'active' end as phase
      from pawl.drives group by 1),
    ranked as materialized (
      select summed.*, a.name, m.lag, is_flowing,
        case ${WORST_FIRST.map((condition, index) => `when ${condition} then ${index}`).join(' ')} end as place
      from summed join pawl.automations a using (id) left join pawl.activity_marks m on m.automation_id = id,
        lateral (select m.delivered_in >= ${first} as is_flowing) flow
      where ${caller.operator ? 'true' : `pawl.rank_of(${p.add(caller.name, 'text')}, id, a.owner) > 0`}),
    page as (
      select * from ranked
      where ${SHOWN[query.show]} and strpos(lower(name), lower(${p.add(search, 'text')})) > 0
        and (place, name) > (${p.add(place, 'int')}, ${p.add(name, 'text')})
      order by place, name limit ${p.add(query.limit + 1, 'int')})
    select
      (select coalesce(json_agg(r order by place, name), '[]') from (
        select place, name, phase, lag, delivered, ${counts((state) => state)} as ledger,
          (select state from pawl.automations where id = page.id),
          (select last_error from pawl.drives where automation_id = page.id and phase = page.phase and not paused limit 1) as error,
          ${periodsOf('page.id', period, first)} as periods
        from page) r) as rows,
      (select json_build_object('automations', count(*), 'ailing', count(*) filter (where ${SHOWN.ailing}),
         'paused', count(*) filter (where ${SHOWN.paused}), 'lag', coalesce(sum(lag), 0),
         'ledger', ${counts((state) => `coalesce(sum(${state}), 0)`)}) from ranked) as totals,
      (select coalesce(json_agg(t), '[]') from (
        select ends, sum(own.delivered) as delivered from ranked, lateral (
          select ends, delivered from pawl.activity where automation_id = ranked.id and period = ${period} and ends >= ${first} offset 0) own
        where is_flowing group by ends) t) as periods`;
  const { rows, totals, periods } = (await on.query(replanned<Found>(sql), p.values))[0]!;
  const ratesOf = (of: Period[]) => pointsOf(frame, of, null).map(({ rate }) => rate);
  const last = rows.length > query.limit ? rows[query.limit - 1] : undefined;
  return {
    items: rows.slice(0, query.limit).map((row) => summaryOf(row, ratesOf(row.periods))),
    next: last ? `${last.place}.${last.name}` : null,
    totals: { ...totals, rates: ratesOf(periods) },
  };
}

function summaryOf(
  { name, phase, lag, delivered, ledger, state, error }: Row,
  rates: number[],
): AutomationSummary {
  const document = memberOf(parseJson(state), 'document');
  const portOf = (side: string) => {
    const port = memberOf(memberOf(document, side), 'port');
    return typeof port === 'string' ? port : null;
  };
  return {
    name,
    kind: memberOf(document, 'kind') as string,
    phase,
    last_error: error === null ? null : (JSON.parse(error) as Fault),
    source: portOf('source'),
    sink: portOf('sink'),
    lag,
    delivered,
    ledger,
    rates,
  };
}
