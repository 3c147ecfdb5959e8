import { type Parameters, type Queryable, replanned, statement } from '#database/statement';
import { readKey, storedKey } from '../../ledger/store/sql.js';

const FIND = replanned<{ key: string; destination: string }>(
  `select key, destination from unnest($2::text[]) key,
     lateral (select destination from pawl.receipts where receipt_set = $1 and key_hash = pawl.key_hash(key) offset 0) receipt`,
);

/** The destinations of those of the records that have a receipt. */
export async function findReceipts(
  on: Queryable,
  set: string,
  keys: readonly string[],
): Promise<Map<string, string>> {
  const found = await on.query(FIND, [set, keys.map(storedKey)]);
  return new Map(found.map(({ key, destination }) => [readKey(key), readKey(destination)]));
}

const TAKEN = replanned<{ destination: string }>(
  'select distinct destination from pawl.receipts where receipt_set = $1 and destination = any($2)',
);

/** Those of the destinations that some record's receipt points to. It reads the whole set. */
export async function takenDestinations(on: Queryable, set: string, destinations: readonly string[]) {
  const found = await on.query(TAKEN, [set, destinations.map(storedKey)]);
  return new Set(found.map(({ destination }) => readKey(destination)));
}

/**
 * The receipts' parts of a round's commit, which act only if `gate` has a row, and SQL for the change in
 * their number. A receipt that would stay the same is not written.
 */
export function receiptWrites(changes: ReadonlyMap<string, string | null>, parameters: Parameters) {
  const kept = [...changes].filter(([, destination]) => destination !== null);
  const dropped = [...changes].filter(([, destination]) => destination === null);
  const parts: string[] = [];
  let difference = '0';
  if (kept.length > 0) {
    const rows = JSON.stringify(
      kept.map(([key, destination]) => ({ k: storedKey(key), d: storedKey(destination!) })),
    );
    parts.push(`receipted as (
      insert into pawl.receipts as r (receipt_set, key_hash, item_key, destination)
      select receipt_set, pawl.key_hash(k), k, d from gate, json_to_recordset(${parameters.add(rows, 'json')}) given (k text, d text)
      on conflict (receipt_set, key_hash, slot) do update set destination = excluded.destination
        where r.destination <> excluded.destination
      returning xmax = 0 as is_new)`);
    difference += ' + (select count(*) from receipted where is_new)';
  }
  if (dropped.length > 0) {
    const keys = parameters.add(
      dropped.map(([key]) => storedKey(key)),
      'text[]',
    );
    parts.push(`unreceipted as (
      delete from pawl.receipts where receipt_set = (select receipt_set from gate)
        and key_hash = any(array(select pawl.key_hash(k) from unnest(${keys}) k))
      returning 1)`);
    difference += ' - (select count(*) from unreceipted)';
  }
  return { parts, difference };
}

const RETIRE = statement(
  'retire-receipts',
  `insert into pawl.retired_receipts (receipt_set)
   select receipt_set from pawl.drives where automation_id = $1 and has_receipted_keys on conflict do nothing`,
);

/** Takes an automation's receipts out of use. Retention removes them later; the destination is not touched. */
export async function retireReceipts(on: Queryable, automation: string): Promise<void> {
  await on.query(RETIRE, [automation]);
}
