import { summarise } from './statistics.js';
import { scoreText, settingsText } from './tables.js';

/** On less than half the work, a setting's cost of starting would decide the choice. */
const WARM_UP_SHARE = { choosing: 0.5, otherwise: 0.2 };

/**
 * Runs each side on a part of the work once for each of its settings, which also warms it up, and keeps its fastest. The
 * measured passes then take turns, starting one side later each time, so that drift hits all alike.
 */
export async function measure(rig, workload, sides, { size, passes, tuning }) {
  const run = async (stage, side, settings, items) => {
    rig.signal.throwIfAborted();
    const result = await workload.run(rig, side, settings, items);
    const score = scoreText(summarise([result], items)).padStart(10);
    console.error(`  ${stage.padEnd(8)} ${side.name.padEnd(16)} ${score}  ${settingsText(settings)}`);
    return result;
  };

  const entrants = [];
  for (const side of sides) {
    const candidates = tuning ? side.settings : side.settings.slice(0, 1);
    const share = WARM_UP_SHARE[candidates.length > 1 ? 'choosing' : 'otherwise'];
    const part = Math.ceil(size * (workload.warmUpShare ?? share));
    let best = { cost: Infinity };
    for (const settings of candidates) {
      const result = await run('warm-up', side, settings, part);
      const cost = summarise([result], part).p50 ?? result.seconds;
      if (cost < best.cost) best = { cost, settings };
    }
    entrants.push({ side, settings: best.settings, runs: [] });
  }

  for (let pass = 0; pass < passes; pass++) {
    for (let turn = 0; turn < entrants.length; turn++) {
      const { side, settings, runs } = entrants[(pass + turn) % entrants.length];
      runs.push(await run(`pass ${pass + 1}`, side, settings, size));
    }
  }

  return entrants.map(({ side: { name, role, version, durability }, settings, runs }) => ({
    name,
    role,
    version,
    durability,
    settings,
    ...summarise(runs, size),
  }));
}
