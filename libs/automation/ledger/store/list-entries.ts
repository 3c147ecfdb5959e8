import type { LedgerEntry, List } from '#client/answers';
import { Parameters, type Queryable, replanned } from '#database/statement';
import { type JsonObject, parseJson } from '#expression/json';
import { keyHash, readKey, storedKey } from './sql.js';

export interface LedgerQuery {
  states: readonly LedgerEntry['state'][];
  key?: string;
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
  const owner =
    query.key === undefined
      ? 'l.drive_id = d.id'
      : `l.key_hash = ${keyHash('d.id', p.add(storedKey(query.key), 'text'))}`;
  const sql = `
    select position, drive, item_key, delivery_key, state, reason, op, attempts, next_attempt_at, updated_at,
      expires_at, error::json, fits, case when fits then item end as item
    from (
      select *, coalesce(sum(octet_length(item)) over (order by position, drive rows between unbounded preceding and 1 preceding), 0) < ${PAGE_BYTES} as fits
      from (
        select d.name as drive, row.* from pawl.drives d, unnest(${p.add(query.states, 'text[]')}) wanted (state),
          lateral (
            select * from pawl.ledger l where ${owner} and l.state = wanted.state
              and l.position >= ${p.add(position, 'bigint')} + (d.name <= ${p.add(drive, 'text')})::int
            order by l.position limit ${limit}) row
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
