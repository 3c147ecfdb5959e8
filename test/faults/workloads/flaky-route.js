import { Random } from '../random.js';

/** A route that now and then fails, before or after its effect. Answers with the effects, in order. */
export function flakyRoute({ rig, seed, isSound }, path, failing) {
  const share = isSound ? 0 : failing;
  const random = new Random(seed, path);
  const effects = [];
  rig.receiver.routes.set(path, (body, deliveryKey) => {
    if (body.bad) return 422;
    if (random.chance(share)) return random.pick([503, 503, 408, 429, 500]);
    effects.push({ ...body, deliveryKey });
    return random.chance(share / 4) ? random.pick(['drop', 500]) : 200;
  });
  return effects;
}
