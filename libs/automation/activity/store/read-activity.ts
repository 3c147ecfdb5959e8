import type { Activity, ActivityWindow } from '#client/watch-answers';
import { type Queryable, statement } from '#database/statement';
import { frameOf, type Period, pointsOf, WINDOWS } from '../domain/series.js';

/** SQL for the periods of one automation, from the one that ends at `first`, as a JSON list. */
export const periodsOf = (automation: string, period: string, first: string) =>
  `(select coalesce(json_agg(p), '[]') from (
     select ends, delivered, lag_before as "lagBefore", lag from pawl.activity
     where automation_id = ${automation} and period = ${period} and ends >= ${first}) p)`;

const ACTIVITY = statement<{ periods: Period[]; lag: number | null }>(
  'read-activity',
  `select ${periodsOf('$1', '$2', '$3')} as periods, (select lag from pawl.activity_marks where automation_id = $1)`,
);

export async function readActivity(on: Queryable, id: string, window: ActivityWindow): Promise<Activity> {
  const frame = frameOf(WINDOWS[window], Date.now());
  const { periods, lag } = (await on.query(ACTIVITY, [id, frame.period, frame.first]))[0]!;
  return { points: pointsOf(frame, periods, lag) };
}
