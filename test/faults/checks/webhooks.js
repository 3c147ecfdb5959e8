import { distinct, violation } from './history.js';
import { checkComplete } from './tables.js';

/** Each event has one delivery key of its own, so a receiver that drops repeated keys sees it exactly once. */
export function* checkKeys(effects, field) {
  for (const [name, repeats] of Map.groupBy(effects, (each) => each[field]))
    if (distinct(repeats, 'deliveryKey').length > 1)
      yield violation('doubled', `${field} ${name} came under two keys`);
  for (const [key, repeats] of Map.groupBy(effects, (each) => each.deliveryKey))
    if (distinct(repeats, field).length > 1) yield violation('key_reused', `${key} came with two events`);
}

function* checkFirstArrivals(effects) {
  for (const [id, changes] of Map.groupBy(effects, (each) => each.id)) {
    const order = distinct(changes, 'n');
    for (const [index, n] of order.entries())
      if (n < order[index - 1])
        yield violation('reordered', `record ${id} got event ${n} after ${order[index - 1]}`);
  }
}

export function checkAtLeastOnce(acked, effects, dead) {
  const refused = acked.filter(({ n, isBad }) => isBad && dead.has(n));
  return [
    ...checkComplete(acked, new Set(distinct([...effects, ...refused], 'n'))),
    ...checkKeys(effects, 'n'),
    ...checkFirstArrivals(effects),
  ];
}

/** An event that was `doubted` may still be on its way, so it has no place in the order. Each replay allows one more effect. */
export function checkAtMostOnce(acked, effects, { doubted, discarded, replays }) {
  const repeated = [...Map.groupBy(effects, ({ n }) => n)].filter(
    ([n, { length }]) => length > 1 + (replays.get(n) ?? 0),
  );
  return [
    ...checkComplete(acked, new Set([...distinct(effects, 'n'), ...discarded])),
    ...repeated.map(([n, { length }]) => violation('repeated', `event ${n} took effect ${length} times`)),
    ...checkFirstArrivals(effects.filter(({ n }) => !doubted.has(n))),
  ];
}
