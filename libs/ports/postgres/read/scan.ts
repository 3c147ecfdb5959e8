import { Parameters } from '#database/statement';
import { excerpt } from '#documents/domain/wording';
import { DriveFault } from '#plugin/outcome';
import type { KeyPage, Pull } from '#plugin/source';
import { type Bounds, fetchRows, rowSql } from './fetch-rows.js';
import { ItemMaker, type Row } from './items.js';
import type { SourceColumn } from './relation.js';
import { columnSql, listSql } from './selection.js';
import type { Reading, TableReader } from './table-reader.js';

export interface Scan {
  /** The place of the last row that was read, or null at the start. */
  after: string[] | null;
  /** Conditions on the alias `t`. */
  where?: (parameters: Parameters) => string[];
  /**
   * `index` walks the key's index, so that all pages together read the table once. `filter` first finds the rows
   * that meet the conditions, which is faster when they are few.
   */
  plan?: 'index' | 'filter';
}

export interface Scanned {
  /** Each ends with its `xmin`, if the relation has one. */
  rows: Row[];
  /** Null once the scan is whole. */
  after: string[] | null;
}

/** A row's values in the columns that pages are ordered by. */
export function placeOf({ order, columns }: Reading, row: Row): string[] {
  return order.map((column) => row[columns.indexOf(column)]!);
}

export function comparePlace(
  order: SourceColumn[],
  operator: string,
  place: string[],
  parameters: Parameters,
): string {
  const values = order.map(({ plainType }, index) => parameters.add(place[index], plainType));
  return `(${listSql(order, 't.')}) ${operator} (${values.join(', ')})`;
}

/** The next page in key order. A row keeps its place while it is updated, so none is passed over. */
export async function scan(reading: Reading, { after, where, plan = 'index' }: Scan, bounds: Bounds) {
  const { session, relation, columns, key, order } = reading;
  if (after === null) await refuseNullKeys(reading);
  const parameters = new Parameters();
  const conditions = where?.(parameters) ?? [];
  if (after) conditions.push(comparePlace(order, '>', after, parameters));
  let from = `${relation.sql} t where ${conditions.join(' and ') || 'true'}`;
  if (relation.hasXmin && plan === 'filter') from = `(select t.*, t.xmin from ${from} offset 0) t`;
  else if (relation.isTable && plan === 'index') await session.query('set local enable_sort = off');
  const sql = `select ${rowSql(columns, key)}, ${relation.hasXmin ? 't.xmin' : 'null'} from ${from} order by ${listSql(order, 't.')}`;
  const { rows, following } = await fetchRows(session, sql, parameters.values, bounds);
  refuseTies(reading, following ? [...rows, following] : rows);
  return { rows, after: following ? placeOf(reading, rows.at(-1)!) : null } satisfies Scanned;
}

/** No index vouches for the key of a view, or of a table that others inherit from. */
function refuseTies(reading: Reading, rows: Row[]): void {
  if (reading.relation.isTable && !reading.relation.hasHeirs) return;
  const places = reading.order.map((column) => reading.columns.indexOf(column));
  const tied = rows.find((row, index) => index > 0 && places.every((at) => row[at] === rows[index - 1]![at]));
  if (!tied) return;
  const message = `Several rows of ${reading.relation.sql} have the key (${excerpt(placeOf(reading, tied).join(', '))}). Name columns that are unique in "key".`;
  throw new DriveFault('degraded', 'key_not_unique', message);
}

async function refuseNullKeys({ session, relation, key }: Reading): Promise<void> {
  if (relation.isTable) return;
  const isNull = key.map((column) => `${columnSql(column)} is null`).join(' or ');
  if ((await session.query(`select from ${relation.sql} where ${isNull} limit 1`)).rowCount === 0) return;
  const message = `A row of ${relation.sql} has null in its key (${listSql(key)}). Name columns that always have a value in "key".`;
  throw new DriveFault('degraded', 'key_nullable', message);
}

export function listKeys(table: TableReader, pull: Pull): Promise<KeyPage> {
  return table.read(pull.signal, async (reading) => {
    const { key, layout } = reading;
    const form = `${layout.storage} ${layout.order}`;
    const cursor = pull.cursor as { after: string[]; form: string } | null;
    if (cursor && cursor.form !== form)
      throw new Error(`${reading.relation.sql} was replaced while its keys were listed`);
    const { rows, after } = await scan({ ...reading, columns: key }, { after: cursor?.after ?? null }, pull);
    const maker = new ItemMaker(key, key);
    return { keys: rows.flatMap((row) => maker.key(row) ?? []), cursor: { after, form }, done: !after };
  });
}
