import { REPLICAS, Rig } from '../rig/rig.js';
import { underLoad } from '../workloads/mixed.js';

/** So that every stop meets requests that are under way. */
const ANSWER_MS = 700;

/** Stops and starts every replica in turn. The destination is sound, so nothing at all may become uncertain. */
export function rolling(options) {
  return Rig.with(options, async (rig) => {
    const seconds = 4 * REPLICAS.length;
    const stops = [];
    let startedAt = Infinity;
    const progress = () => Math.max(0, Math.min(0.99, (performance.now() - startedAt) / 1000 / seconds));
    const figures = await underLoad(rig, { ...options, seconds, isSound: true }, progress, async () => {
      startedAt = performance.now();
      rig.receiver.slowMs = ANSWER_MS;
      for (const [name, service] of rig.services) {
        await rig.sleep(1500);
        options.log(`Restarting ${name}`);
        const askedAt = performance.now();
        const code = await service.end('SIGTERM');
        stops.push(performance.now() - askedAt);
        if (code !== 0) rig.violated('unclean_stop', `${name} ended with ${code}`);
        await service.start();
      }
      rig.receiver.slowMs = 0;
    });
    const uncertain = figures.once_uncertain + figures.steps_uncertain;
    if (uncertain > 0) rig.violated('uncertain', `${uncertain} at-most-once effects have no answer`);
    return { restarts: stops.length, longest_stop_ms: Math.round(Math.max(...stops)), ...figures };
  });
}
