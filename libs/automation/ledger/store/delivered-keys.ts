import { type Queryable, replanned } from '#database/statement';
import { storedKey } from './sql.js';

/*
 * A commit marks the dead rows of the records that it delivers, but cannot mark a row whose record is not
 * known. While a drive has such rows, each commit notes the hashes of its keys instead, in one row. A replay
 * that finds the record's key looks here, so it still never puts old data over new.
 */

const LAST_DELIVERED = replanned<{ position: number | null }>(
  `with wanted as materialized (select hashtextextended(key, 0) as hash, n from unnest($2::text[]) with ordinality given (key, n)),
   noted as materialized (
     select hash, max(position) as position from pawl.delivered_keys, unnest(hashes, positions) noted (hash, position)
     where drive_id = $1 and (hash in (select hash from wanted)) is true group by hash)
   select position from wanted full join noted using (hash) order by n`,
);

/** For each key, the position of its record's last noted delivery, or 0. */
export async function lastDelivered(
  on: Queryable,
  drive: string,
  keys: readonly string[],
): Promise<number[]> {
  return (await on.query(LAST_DELIVERED, [drive, keys.map(storedKey)])).map(({ position }) => position ?? 0);
}

/** For the retention job. */
export const NEEDLESS_DELIVERED_KEYS = 'drive_id in (select id from pawl.drives where unkeyed = 0)';
