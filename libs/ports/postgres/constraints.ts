import pg from 'pg';
import type { Change } from './changes.js';
import type { Table } from './table.js';

export interface Check {
  name: string;
  expression: string;
  columns: string[];
}

const CHECKS = `
  select conname as name, pg_get_expr(conbin, conrelid) as expression,
    array(select attname::text from pg_attribute where attrelid = conrelid and attnum = any(conkey)) as columns
  from pg_constraint where conrelid = $1::regclass and contype = 'c' and 0 <> all(conkey)`;

/** The check constraints that a row's own columns decide. */
export async function checksOf(session: pg.ClientBase, table: Table): Promise<Check[]> {
  return (await session.query<Check>(CHECKS, [table.sql])).rows;
}

/** Finds the changes that a check constraint or NOT NULL will refuse, with one statement for each shape and no write. */
export async function findBroken(
  session: pg.ClientBase,
  table: Table,
  changes: readonly Change[],
): Promise<Set<Change>> {
  const checks = await checksOf(session, table);
  const broken = new Set<Change>();
  for (const [{ fields, select }, alike] of Map.groupBy(changes, ({ shape }) => shape)) {
    const rows = alike.map(({ json }) => json);
    const hasNull = rows.some((json) => json.includes(':null'));
    const required = fields.filter((field) => hasNull && table.columns.get(field)!.isNotNull);
    const applicable = checks.filter(({ columns }) => columns.every((name) => fields.includes(name)));
    const read = [...new Set([...required, ...applicable.flatMap(({ columns }) => columns)])];
    if (read.length === 0) continue;
    const faults = [
      ...required.map((field) => `${pg.escapeIdentifier(field)} is not distinct from null`),
      ...applicable.map(({ expression }) => `(${expression}) is false`),
    ];
    const { text, values } = select(rows, read);
    const found = await session.query<{ places: number[] }>(
      `select array_positions(array_agg(${faults.join(' or ')}), true) as places from (${text}) r`,
      values,
    );
    for (const place of found.rows[0]!.places) broken.add(alike[place - 1]!);
  }
  return broken;
}
