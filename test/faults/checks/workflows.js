import { distinct, violation } from './history.js';
import { checkKeys } from './webhooks.js';

/** Each order has one run, which succeeds. Each account is charged once, unless a person `resolved` its charge. */
export function* checkRuns({ orders, charges, notices, resolved, runs }) {
  const noticesOf = Map.groupBy(notices, ({ order }) => order);
  for (const { order, answers } of orders) {
    const ids = new Set([...distinct(noticesOf.get(order) ?? [], 'run'), ...answers]);
    if (!noticesOf.has(order)) yield violation('lost', `order ${order} never reached its last step`);
    if (ids.size > 1) yield violation('doubled', `order ${order} has ${ids.size} runs`);
  }
  if (runs.length > orders.length)
    yield violation('doubled', `${runs.length} runs for ${orders.length} orders`);
  for (const { id, status } of runs)
    if (status !== 'succeeded') yield violation('run_unfinished', `${id} is ${status}`);
  const chargesOf = Map.groupBy(charges, ({ account }) => account);
  for (const account of distinct(orders, 'account')) {
    const count = chargesOf.get(account)?.length ?? 0;
    if (count > 1) yield violation('repeated', `account ${account} was charged ${count} times`);
    if (count === 0 && !resolved.has(account))
      yield violation('lost', `account ${account} was never charged`);
  }
  yield* checkKeys(notices, 'order');
}
