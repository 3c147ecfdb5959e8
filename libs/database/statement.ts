/** A named statement. Postgres parses it once for each connection. */
export interface Statement<Row = never> {
  name?: string;
  text: string;
  isIndexed?: true;
  /** Never set; it carries the type of the rows. */
  row?: Row;
}

export function statement<Row = never>(name: string, text: string): Statement<Row> {
  return { name, text };
}

/**
 * A statement that is planned afresh each time. For joins with tables that go from empty to millions of
 * rows, where a plan that was cached while the table was small would scan all of it.
 */
export function replanned<Row = never>(text: string): Statement<Row> {
  return { text };
}

/**
 * A statement that is planned once, in a session that scans no table, so its plan suits tables of any size. It must
 * reach each table by a key and join no two, and may have only a few texts. In a transaction it is `replanned`.
 */
export function indexed<Row = never>(text: string): Statement<Row> {
  return { text, isIndexed: true };
}

/** The pool, or one transaction. */
export interface Queryable {
  query<Row>(statement: Statement<Row>, values?: readonly unknown[]): Promise<Row[]>;
}

/** SQL for an instant as epoch milliseconds, and back. Pure code sees only the numbers. */
export const toMs = (instant: string) => `floor(extract(epoch from ${instant}) * 1000)::float8`;
export const fromMs = (ms: string) => `to_timestamp(${ms}::float8 / 1000)`;

/** Joins a statement whose effect is only a hint, so that its commit does not wait for the disk. */
export const UNSYNCED = `(select set_config('synchronous_commit', 'off', true)) unsynced`;

/** For a transaction that may change any number of rows, such as a whole ledger. It would meet the time-out at every try. */
export const WITHOUT_TIME_LIMIT = replanned('set local statement_timeout = 0');

/** Collects the values of a statement that is put together from parts. */
export class Parameters {
  readonly values: unknown[] = [];

  /** The placeholder for a value. */
  add(value: unknown, type: string): string {
    return `$${this.values.push(value)}::${type}`;
  }
}

/** SQL for a list as a table, with a column for each entry of `columns` and each row's place as `n`, from 1. */
export function tableOf<Row>(
  parameters: Parameters,
  alias: string,
  rows: readonly Row[],
  columns: Record<string, [type: string, valueOf: (row: Row) => unknown]>,
): string {
  const arrays = Object.values(columns).map(([type, valueOf]) =>
    parameters.add(rows.map(valueOf), `${type}[]`),
  );
  return `unnest(${arrays.join(', ')}) with ordinality ${alias} (${Object.keys(columns).join(', ')}, n)`;
}

const TIME = statement<{ now: number }>('database-time', `select ${toMs('clock_timestamp()')} as now`);

/** The one clock that deadlines go by, so that a service's own may be wrong. */
export async function databaseTime(on: Queryable): Promise<number> {
  return (await on.query(TIME))[0]!.now;
}
