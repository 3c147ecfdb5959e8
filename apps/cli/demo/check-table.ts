import { isDeepStrictEqual } from 'node:util';
import type pg from 'pg';
import { Failure } from '../failure.js';
import { count } from '../terminal/format.js';
import { orderRow } from './orders.js';

type Row = Omit<ReturnType<typeof orderRow>, 'id' | 'placed_at'> & { id: string; placed_at: Date };

const PAGE_ROWS = 10_000;

export async function rowCount(database: pg.ClientBase): Promise<number> {
  const { rows } = await database.query<{ count: string }>('SELECT count(*) FROM orders');
  return Number(rows[0]?.count);
}

/** Fails unless the table holds the orders from 1 to `orders` and no others, right in every column. */
export async function checkTable(
  database: pg.ClientBase,
  orders: number,
  onChecked?: (rows: number) => void,
): Promise<void> {
  const found = await rowCount(database);
  if (found !== orders)
    throw new Failure('check_failed', `The table holds ${count(found)} rows, not ${count(orders)}.`);

  for (let checked = 0; checked < orders; checked += PAGE_ROWS) {
    const last = Math.min(orders, checked + PAGE_ROWS);
    const { rows } = await database.query<Row>(
      'SELECT * FROM orders WHERE id > $1 AND id <= $2 ORDER BY id',
      [checked, last],
    );
    for (let id = checked + 1; id <= last; id++) {
      const row = rows[id - checked - 1];
      const actual = row && { ...row, id: Number(row.id), placed_at: row.placed_at.toISOString() };
      const expected = orderRow(id);
      if (isDeepStrictEqual(actual, expected)) continue;
      throw new Failure(
        'check_failed',
        `Expected the row ${JSON.stringify(expected)}, but found ${JSON.stringify(actual ?? null)}.`,
      );
    }
    onChecked?.(last);
  }
}
