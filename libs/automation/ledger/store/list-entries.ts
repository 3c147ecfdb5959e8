import type { LedgerEntry, List } from '#client/answers';
import { Parameters, type Queryable, replanned } from '#database/statement';
import { type JsonObject, parseJson } from '#expression/json';
import { keyHash, readKey, storedKey } from './sql.js';

export interface LedgerQuery {
  states: readonly LedgerEntry['state'][];
  key?: string;
  cause?: string;
  /** A `next` of an earlier answer. */
  after?: string;
  limit: number;
}

/** A page ends early once its payloads pass this, so that an answer's size has a bound. */
const PAGE_BYTES = 8 * 1024 * 1024;

type Row = Omit<LedgerEntry, 'payload'> & { position: number; item: string | null; fits: boolean };

export const LEDGER_CURSOR = /^\d{1,15}\.[\w-]+$/;

/** Oldest first. Each drive and state is read from its own index range, so a page costs the same in any ledger. */
export async function listEntries(
  on: Queryable,
  automation: string,
  query: LedgerQuery,
): Promise<List<LedgerEntry>> {
  const [position = '0', drive = ''] = query.after?.split('.') ?? [];
  const p = new Parameters();
  const limit = p.add(query.limit + 1, 'int');
  const from = `${p.add(position, 'bigint')} + (d.name <= ${p.add(drive, 'text')})::int`;
  const sql = `
    select position, drive, item_key, delivery_key, state, reason, op, attempts, next_attempt_at, updated_at,
      expires_at, error::json, fits, case when fits then item end as item
    from (
      select *, coalesce(sum(octet_length(item)) over (order by position, drive rows between unbounded preceding and 1 preceding), 0) < ${PAGE_BYTES} as fits
      from (
        select d.name as drive, row.* from pawl.drives d, unnest(${p.add(query.states, 'text[]')}) wanted (state),
          lateral (select * from pawl.ledger l where ${rowsOf(query, from, p)} limit ${limit}) row
        where d.automation_id = ${p.add(automation, 'uuid')} order by position, drive limit ${limit}) page) sized
    order by position, drive`;
  const rows = await on.query(replanned<Row>(sql), p.values);
  const page = rows.filter(({ fits }) => fits).slice(0, query.limit);
  const last = page.at(-1);
  return {
    items: page.map(({ position: _position, fits: _fits, item, item_key, ...entry }) => ({
      item_key: readKey(item_key),
      ...entry,
      payload: item === null ? null : ((parseJson(item) as JsonObject).payload ?? null),
    })),
    next: last && page.length < rows.length ? `${last.position}.${last.drive}` : null,
  };
}

/**
 * The condition and order for one drive's rows in one state. Written as a range, it suits one index alone. With `=`,
 * the planner walks the primary key once most rows share a state, and reads them all to find none of another.
 */
function rowsOf({ key, cause }: LedgerQuery, from: string, p: Parameters): string {
  const ofCause = cause === undefined ? undefined : p.add(cause, 'text');
  if (key !== undefined) {
    return `l.key_hash = ${keyHash('d.id', p.add(storedKey(key), 'text'))} and l.state = wanted.state
      ${ofCause ? `and l.cause = ${ofCause}` : ''} and l.position >= ${from} order by l.position`;
  }
  const [column, value] = ofCause ? ['l.cause', ofCause] : ['l.state', 'wanted.state'];
  return `l.drive_id = d.id ${ofCause ? 'and l.state = wanted.state' : ''}
    and (${column}, l.position) >= (${value}, ${from}) and ${column} <= ${value} order by ${column}, l.position`;
}
