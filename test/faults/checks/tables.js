import { distinct, violation } from './history.js';

/** `arrived` has the numbers of the events that were delivered, or that the ledger accounts for. */
export function* checkComplete(acked, arrived) {
  for (const { n } of acked) if (!arrived.has(n)) yield violation('lost', `event ${n} never arrived`);
  const known = new Set(acked.map(({ n }) => n));
  for (const n of arrived) if (!known.has(n)) yield violation('invented', `event ${n} was never sent`);
}

/** The table equals the changes applied in order. A refused change has no effect, and is in the ledger unless a later one replaced it. */
export function* checkFinalRows(acked, rows, ledger) {
  const found = new Map(rows.map(({ id, n }) => [id, n]));
  const refused = new Set(ledger.map(({ item_key }) => item_key));
  for (const [key, changes] of Map.groupBy(acked, ({ key }) => key)) {
    const last = changes.findLast(({ isBad }) => !isBad);
    const wanted = last?.op === 'upsert' ? last.n : undefined;
    if (found.get(key) !== wanted)
      yield violation('diverged', `row ${key} has ${found.get(key)}, not ${wanted}`);
    if (changes.at(-1).isBad && !refused.has(`${key}`))
      yield violation('lost', `the refused event ${changes.at(-1).n} is not in the ledger`);
    found.delete(key);
  }
  for (const key of found.keys()) yield violation('invented', `row ${key} was never sent`);
}

/**
 * Once Pawl has committed a page, no write takes one of its rows back to an older change, or brings back one that it
 * deleted. Pawl's own commits, the `confirmations`, have ids from the same server, and each confirms the write before
 * it. A delete has a null `n`.
 */
export function* checkCommitOrder(commits, confirmations) {
  const own = new Set(distinct(confirmations, 'xid'));
  const xids = [...distinct(commits, 'xid'), ...own].sort((a, b) => a - b);
  const confirmed = new Set(xids.filter((xid, index) => !own.has(xid) && own.has(xids[index + 1])));
  if (confirmed.size === 0) yield violation('blind', 'no write to the table was confirmed');
  const least = new Map();
  for (const { id, n, xid } of commits) {
    const floor = least.get(id) ?? 0;
    if (n !== null && n < floor)
      yield violation('reordered', `row ${id} went back to event ${n} from ${floor}`);
    if (confirmed.has(xid)) least.set(id, n ?? Math.floor(floor) + 0.5);
  }
}
