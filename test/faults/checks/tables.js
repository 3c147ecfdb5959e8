import { groupBy, violation } from './history.js';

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
  for (const [key, changes] of groupBy(acked, ({ key }) => key)) {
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

/** No commit takes a row back to an older change, or brings back one that was deleted. A delete has a null `n`. */
export function* checkCommitOrder(commits) {
  const least = new Map();
  for (const { id, n } of commits) {
    const floor = least.get(id) ?? 0;
    if (n !== null && n < floor)
      yield violation('reordered', `row ${id} went back to event ${n} from ${floor}`);
    least.set(id, n ?? Math.floor(floor) + 0.5);
  }
}
