import { type Parameters, type Queryable, replanned, statement } from '#database/statement';
import { readKey, storedKey } from '../../ledger/store/sql.js';
import type { ReceiptChange, Slots } from '../domain/addresses.js';

const FIND = replanned<{ key: string; slot: string; destination: string }>(
  `select key, slot, destination from unnest($2::text[]) key, lateral
     (select slot, destination from pawl.receipts where receipt_set = $1 and key_hash = pawl.key_hash(key) offset 0) receipt`,
);

/** The slots of those of the records that have any. */
export async function findReceipts(
  on: Queryable,
  set: string,
  keys: readonly string[],
): Promise<Map<string, Slots>> {
  const receipts = new Map<string, Map<string, string | null>>();
  for (const { key, slot, destination } of await on.query(FIND, [set, keys.map(storedKey)])) {
    receipts.getOrInsertComputed(readKey(key), () => new Map()).set(slot, readKey(destination));
  }
  return receipts;
}

/** More than a round can take off one destination. */
const MOST_CLAIMS = 40_000;

const CLAIMS = replanned<{ place: string; keys: string[] }>(
  `select place, array(
     (select item_key from pawl.receipts
      where hashtextextended(receipt_set::text || destination, 0) = hashtextextended($1::uuid::text || place, 0)
        and destination <> 'null' and destination = place limit ${MOST_CLAIMS})
     union all
     select item_key from pawl.receipts
     where receipt_set = $1 and key_hash = pawl.key_hash(place) and destination = 'null') as keys
   from unnest($2::text[]) place`,
);

/** For each destination, the records whose receipts point to it. */
export async function findClaims(on: Queryable, set: string, destinations: readonly string[]) {
  const found = destinations.length === 0 ? [] : await on.query(CLAIMS, [set, destinations.map(storedKey)]);
  return new Map(found.map(({ place, keys }) => [readKey(place), keys.map(readKey)]));
}

/**
 * The receipts' parts of a round's commit, which act only if `gate` has a row, and SQL for the change in their
 * number. A receipt that would stay the same is not written, except once in each reconcile pass, to mark it.
 */
export function receiptWrites(changes: ReceiptChange[], parameters: Parameters) {
  const rowsOf = (list: ReceiptChange[]) => {
    const rows = list.map(({ key, slot, destination = null, expectedAt }) => ({
      e: expectedAt,
      k: storedKey(key),
      s: slot,
      d: JSON.stringify(destination),
    }));
    return `json_to_recordset(${parameters.add(JSON.stringify(rows), 'json')}) given (k text, s text, d text, e bigint)`;
  };
  const kept = changes.filter(({ destination }) => destination !== undefined);
  const dropped = changes.filter(({ destination }) => destination === undefined);
  const parts: string[] = [];
  let difference = '0';
  if (kept.length > 0) {
    parts.push(`receipted as (
      insert into pawl.receipts as r (receipt_set, key_hash, slot, item_key, destination, pass, expected_at)
      select receipt_set, pawl.key_hash(k), s, k, d, pass, e from gate, ${rowsOf(kept)}
      on conflict (receipt_set, key_hash, slot) do update set destination = excluded.destination, pass = excluded.pass
        where excluded.expected_at is null and (r.destination, r.pass) <> (excluded.destination, excluded.pass)
      returning xmax = 0 as is_new)`);
    difference += ' + (select count(*) from receipted where is_new)';
  }
  if (dropped.length > 0) {
    const given = rowsOf(dropped);
    parts.push(`unreceipted as (
      delete from pawl.receipts r using ${given}
      where r.receipt_set = (select receipt_set from gate) and r.key_hash = pawl.key_hash(k) and r.slot = s
        and (e is null or r.expected_at = e)
        and r.key_hash = any(array(select pawl.key_hash(k) from ${given}))
      returning 1)`);
    difference += ' - (select count(*) from unreceipted)';
  }
  return { parts, difference };
}

const RETIRE = statement(
  'retire-receipts',
  `insert into pawl.retired_receipts (receipt_set)
   select receipt_set from pawl.drives where id = any($1) and has_receipted_keys on conflict do nothing`,
);

/** Takes drives' receipts out of use. Retention removes them later; the destination is not touched. */
export async function retireReceipts(on: Queryable, drives: string[]): Promise<void> {
  await on.query(RETIRE, [drives]);
}
