import { Parameters } from '#database/statement';
import { wholeXid } from '../domain/xid.js';
import type { Row } from '../read/items.js';
import { fetchRows } from '../read/fetch-rows.js';
import { comparePlace } from '../read/scan.js';
import { listSql } from '../read/selection.js';
import { FRONTIER, type Reading } from '../read/table-reader.js';
import type { Witness } from './poll-state.js';

/**
 * The newest transaction that the database is known still to have, or null. Nothing else tells a restart from
 * a restored disk: it has the same identifier and timeline, and its ids soon pass the cursor again.
 */
export async function lastCommonXid(reading: Reading, witnesses: Witness[]): Promise<number | null> {
  for (const { place, xid } of witnesses) {
    if (xid >= reading.frontier) return null;
    const parameters = new Parameters();
    const { rows } = await reading.session.query<{ xmin: string; frontier: number }>(
      `select xmin, ${FRONTIER} as frontier from ${reading.relation.sql} t where ${comparePlace(reading.order, '=', place, parameters)}`,
      parameters.values,
    );
    const now = rows[0] ? wholeXid(Number(rows[0].xmin), rows[0].frontier) : Infinity;
    if (now <= xid) return now === xid ? xid : null;
  }
  return null;
}

/** For a drive that starts without reading the rows that exist. */
export async function newestRow({ session, relation, order, frontier }: Reading): Promise<Witness[]> {
  const sql = `select ${listSql(order)}, xmin from ${relation.sql} where age(xmin) > age($1::xid8::xid) order by age(xmin)`;
  const { rows } = await fetchRows(session, sql, [frontier], { limit: 1, maxBytes: 1 });
  return rows.map((row: Row) => ({
    place: row.slice(0, -1) as string[],
    xid: wholeXid(Number(row.at(-1)), frontier),
  }));
}
