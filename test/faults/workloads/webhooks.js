import { checkAtLeastOnce, checkAtMostOnce } from '../checks/webhooks.js';
import { Random } from '../random.js';
import { flakyRoute } from './flaky-route.js';
import { Producer } from './producer.js';
import { httpSink, threadSync } from './syncs.js';

export function webhooks(context) {
  const { rig, seconds } = context;
  const producer = new Producer(context, 'hooks', { total: 40 * seconds, records: 200, bad: 0.005 });
  const effects = flakyRoute(context, '/hook', 0.04);
  return {
    documents: [{ kind: 'thread', name: 'hooks' }, threadSync('hooks', 'hooks', httpSink('/hook'))],
    run: () => producer.run(),
    async check() {
      const dead = (await rig.api.ledger('hooks', 'dead')).map(({ payload }) => payload.n);
      return {
        counts: { webhook_events: producer.acked.length, webhook_requests: effects.length },
        violations: checkAtLeastOnce(producer.acked, effects, new Set(dead)),
      };
    },
  };
}

/** `http.once`, with an operator who replays or discards what becomes uncertain. */
export function payments(context) {
  const { rig, seed, seconds, commands } = context;
  const producer = new Producer(context, 'payments', { total: 20 * seconds, records: 400 });
  const effects = flakyRoute(context, '/pay', 0.01);
  const random = new Random(seed, 'operator');
  const [doubted, discarded, replays] = [new Set(), new Set(), new Map()];
  return {
    documents: [
      { kind: 'thread', name: 'payments' },
      threadSync('payments', 'payments', httpSink('/pay', 'http.once')),
    ],
    run: () => producer.run(),
    async tend() {
      const items = await rig.api.ledger('payments', 'uncertain');
      // A replay takes all the uncertain changes of a record, so it is for those of which none has arrived.
      const arrived = items.filter(({ payload }) => effects.some(({ n }) => n === payload.n));
      const unsent = items.filter(({ item_key }) => !arrived.some((each) => each.item_key === item_key));
      const isReplay = unsent.length > 0 && random.chance(0.5);
      const chosen = isReplay ? unsent : items;
      for (const { n } of chosen.map(({ payload }) => payload)) {
        doubted.add(n);
        if (isReplay) replays.set(n, (replays.get(n) ?? 0) + 1);
        else discarded.add(n);
      }
      const keys = chosen.map(({ item_key }) => item_key);
      if (keys.length > 0) await commands.send('payments', isReplay ? 'replay' : 'discard', { keys });
    },
    check: () => ({
      counts: { once_events: producer.acked.length, once_uncertain: doubted.size },
      violations: checkAtMostOnce(producer.acked, effects, { doubted, discarded, replays }),
    }),
  };
}
