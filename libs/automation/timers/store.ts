import { type Queryable, replanned } from '#database/statement';
import type { Occurrence } from './domain/timer.js';

/* Commands call these with the drive fenced. Both keep the occurrences that are pending. */

const RESCHEDULE = replanned(
  `update pawl.drives set pull_at = null,
     cursor = jsonb_build_object('after', $3::bigint, 'pending', coalesce(cursor->'pending', '[]'))
   where automation_id = $1 and name = $2`,
);

export async function reschedule(on: Queryable, automation: string, drive: string, after: number) {
  await on.query(RESCHEDULE, [automation, drive, after]);
}

const ADD_OCCURRENCE = replanned(
  `update pawl.drives set cursor = jsonb_set(cursor, '{pending}', (cursor->'pending') || $3::jsonb)
   where automation_id = $1 and name = any($2)`,
);

export async function addOccurrence(
  on: Queryable,
  automation: string,
  drives: string[],
  occurrence: Occurrence,
) {
  await on.query(ADD_OCCURRENCE, [automation, drives, JSON.stringify([occurrence])]);
}
