import { violation } from './history.js';

/** By the start of a gauge's name: how much its level may rise, as a share and on top of that. */
const ALLOWED = { heap: [0.1, 1e6], bytes: [0.25, 1e6], rows: [0.25, 200], count: [0.25, 5] };

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Each gauge's median in the second and in the last quarter of the samples. The first is for caches and retention to fill. */
export function levelsOf(samples) {
  const quarter = (n) => samples.slice((n * samples.length) / 4, ((n + 1) * samples.length) / 4);
  const levels = (name) => [1, 3].map((n) => median(quarter(n).map((sample) => sample[name])));
  return Object.fromEntries(Object.keys(samples[0]).map((name) => [name, levels(name)]));
}

export function* checkFlat(levels) {
  for (const [name, [early, late]] of Object.entries(levels)) {
    const [share, slack] = ALLOWED[name.split(' ')[0]];
    if (!(late <= early * (1 + share) + slack))
      yield violation('growing', `${name} went from ${early} to ${late}`);
  }
}
