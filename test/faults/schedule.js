import { FAULTS } from './faults.js';
import { Random } from './random.js';

const LONG_OUTAGE_MS = 65_000;
/** A schedule of this many faults has one outage of Postgres and one of a NATS node that last over a minute. */
const LONG_FROM = 200;
const MOST_AT_ONCE = 4;

/** The same seed gives the same faults, in the same order. Drawing from a deck makes every kind come up. */
export function planFaults({ seed, faults: count, gapMs, natsNodes, only }) {
  const random = new Random(seed, 'faults');
  const nodes = Array.from({ length: natsNodes }, (_, n) => `nats-${n}`);
  const kinds = Object.entries(FAULTS).filter(([kind]) => !only || only.includes(kind));
  const deck = [];
  const draw = (kind) => {
    const { targets, mostMs } = FAULTS[kind];
    return {
      kind,
      target: random.pick(targets === 'nats' ? nodes : targets),
      afterMs: random.between(0, 2 * gapMs),
      forMs: random.between(mostMs / 10, mostMs),
      size: 1 - random.next(),
    };
  };
  const plan = Array.from({ length: count }, () => {
    if (deck.length === 0)
      deck.push(...random.shuffled(kinds.flatMap(([kind, { weight }]) => Array(weight).fill(kind))));
    return draw(deck.pop());
  });
  if (count >= LONG_FROM && !only)
    ['postgres_crash', 'nats_kill'].forEach((kind, n) => {
      plan[Math.floor((count * (n + 1)) / 3)] = { ...draw(kind), forMs: LONG_OUTAGE_MS };
    });
  return plan;
}

/** Faults overlap, but never on one target, and a cluster loses one node at a time. Resolves once all are mended. */
export async function injectFaults(rig, plan, onFault) {
  const active = new Map();
  for (const fault of plan) {
    const { kind, target, afterMs, forMs, size } = fault;
    const busy = target.replace(/^nats-.*/, 'nats');
    await rig.sleep(afterMs);
    while (active.has(busy) || active.size >= MOST_AT_ONCE) await Promise.race(active.values());
    rig.signal.throwIfAborted();
    onFault(fault);
    const service = rig.services.get(target);
    if (service && !service.isRunning) await reviveDead(rig, [target]);
    const wait = Object.assign(() => rig.sleep(forMs), { ms: forMs });
    const injected = Promise.resolve(FAULTS[kind].inject(rig, target, wait, size))
      .catch(
        (error) =>
          rig.signal.aborted ||
          rig.violated('not_mended', `${kind} of ${target}: ${error.message.slice(-600)}`),
      )
      .then(() => active.delete(busy));
    active.set(busy, injected);
  }
  await Promise.all(active.values());
  await reviveDead(rig, [...rig.services.keys()]);
}

/** No fault leaves a service dead, so one that is has crashed. */
async function reviveDead(rig, names) {
  for (const name of names) {
    const service = rig.services.get(name);
    if (service.isRunning) continue;
    rig.violated(
      'crashed',
      `${name} ended by ${service.ending}: ${service.output.slice(-12).join('\n').slice(-1500)}`,
    );
    await service.start();
  }
}
