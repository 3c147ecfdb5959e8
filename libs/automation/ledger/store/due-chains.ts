import { fromMs, type Queryable, replanned, toMs } from '#database/statement';
import { parseJson } from '#expression/json';
import type { PageItem, SourceItem } from '#plugin/source';
import type { Chain, LedgerRow } from '../domain/row.js';
import { readKey, UNRESOLVED } from './sql.js';

/** More than an at-most-once page holds, so a record's rows that are in flight together are collected together. */
const CHAIN_ROWS = 256;

const DUE = `drive_id = $1 and (not $2 or reason = 'in_flight') and next_attempt_at is not null`;

const DUE_CHAINS = replanned<Chain['rows'][number]>(
  `select row.* from (
     select key_hash, min(next_attempt_at) as due_at from (
       select key_hash, next_attempt_at from pawl.ledger
       where ${DUE} and next_attempt_at <= ${fromMs('$3')} order by next_attempt_at limit $4) due
     group by key_hash order by due_at) record,
   lateral (
     select position, item_key as key, delivery_key as "deliveryKey", op, unkeyed, superseded, state, reason,
       attempts, ${toMs('next_attempt_at')} as "nextAttemptAt", ticket, ${toMs('deadline_at')} as "deadlineAt",
       error::json, parts::json as progress, octet_length(item) as bytes
     from pawl.ledger where key_hash = record.key_hash and ${UNRESOLVED} order by position limit ${CHAIN_ROWS}) row
   limit $4 + ${CHAIN_ROWS}`,
);

/** The chains of up to `limit` records that have a row due, longest overdue first. */
export async function dueChains(
  on: Queryable,
  drive: string,
  inFlightOnly: boolean,
  now: number,
  limit: number,
) {
  const rows = await on.query(DUE_CHAINS, [drive, inFlightOnly, now, limit]);
  const chains: Chain[] = [];
  for (const row of rows) {
    row.key = readKey(row.key);
    if (chains.at(-1)?.key !== row.key) chains.push({ key: row.key, rows: [], isCut: false });
    const chain = chains.at(-1)!;
    chain.isCut = chain.rows.push(row) === CHAIN_ROWS;
  }
  // The overall limit may have fallen inside the last chain, which then waits for the next round.
  if (rows.length === limit + CHAIN_ROWS) chains.pop();
  return chains;
}

const NEXT_DUE = replanned<{ at: number }>(
  `select ${toMs('next_attempt_at')} + 1 as at from pawl.ledger where ${DUE} order by next_attempt_at limit 1`,
);

export async function nextDueAt(on: Queryable, drive: string, inFlightOnly: boolean): Promise<number | null> {
  return (await on.query(NEXT_DUE, [drive, inFlightOnly]))[0]?.at ?? null;
}

const ITEMS = replanned<{ item: string }>(
  `select (select item from pawl.ledger where drive_id = $1 and position = wanted.position)
   from unnest($2::bigint[]) with ordinality wanted (position, n) order by n`,
);

export async function storedItems(
  on: Queryable,
  drive: string,
  rows: readonly LedgerRow[],
): Promise<PageItem[]> {
  if (rows.length === 0) return [];
  const found = await on.query(ITEMS, [drive, rows.map(({ position }) => position)]);
  return found.map(({ item: text }) => {
    const item = parseJson(text) as unknown as SourceItem;
    return { change: item.change, load: () => item };
  });
}
