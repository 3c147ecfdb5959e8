import { once } from 'node:events';
import pg from 'pg';
import { LIMITS } from '#documents/domain/limits';
import type { Pull } from '#plugin/source';
import { type Row, rowSize } from './items.js';
import type { SourceColumn } from './relation.js';
import { columnSql } from './selection.js';

export type Bounds = Pick<Pull, 'limit' | 'maxBytes'>;

const AS_TEXT = { getTypeParser: () => String };
const FIRST_BATCH = 32;
const GROWTH = 16;

/** SQL for a `Row` from the alias `t`. A value past the limit stays in the server, however large it is. */
export function rowSql(columns: readonly SourceColumn[], key: readonly SourceColumn[]): string {
  const tests: string[] = [];
  const values = columns.map((column) => {
    const value = `t.${columnSql(column)}`;
    if (!column.isUnbounded || key.includes(column)) return value;
    tests.push(`pg_column_size(${value}) > 4096 and octet_length(${value}::text) > ${LIMITS.rowBytes}`);
    return `case when ${tests.at(-1)} then null else ${value} end`;
  });
  return [...values, tests.join(' or ') || 'null'].join(', ');
}

/**
 * The first rows of a query, within the bounds, and the row that follows them if there is one. Rows are fetched in
 * batches that suit their size, so memory is flat and little is sent in vain. It needs a transaction.
 */
export async function fetchRows(
  session: pg.ClientBase,
  sql: string,
  values: unknown[],
  { limit, maxBytes }: Bounds,
): Promise<{ rows: Row[]; following: Row | undefined }> {
  await session.query(`declare page no scroll cursor for ${sql} limit ${limit + 1}`, values);
  const rows: Row[] = [];
  let following: Row | undefined;
  let bytes = 0;
  for (let batch = FIRST_BATCH; ;) {
    const expected = rows.length + batch;
    const fetch = { text: `fetch ${batch} from page`, rowMode: 'array', types: AS_TEXT };
    const query = session.query(new pg.Query<Row>(fetch)).on('row', (row) => {
      if (rows.length === limit || bytes >= maxBytes) following ??= row;
      else {
        rows.push(row);
        bytes += rowSize(row);
      }
    });
    await once(query, 'end');
    if (following || rows.length < expected) return { rows, following };
    const fitting = Math.ceil((Math.max(0, maxBytes - bytes) * rows.length) / bytes);
    batch = Math.min(GROWTH * batch, fitting + 1);
  }
}
