import { count } from '../../../dist/apps/cli/terminal/format.js';

/**
 * Runs each side once for each of its settings, which also warms it up, and keeps its fastest. The
 * measured passes then take turns, starting one side later each time, so that drift hits all alike.
 */
export async function measure(rig, workload, sides, { size, passes, tuning }) {
  const run = async (stage, side, settings) => {
    rig.signal.throwIfAborted();
    const rate = size / (await workload.run(rig, side, settings, size));
    const shown = Object.keys(settings).length > 0 ? `  ${JSON.stringify(settings)}` : '';
    console.error(`  ${stage.padEnd(8)} ${side.name.padEnd(16)} ${count(rate).padStart(8)}/s${shown}`);
    return rate;
  };

  const entrants = [];
  for (const side of sides) {
    let best = { rate: 0 };
    for (const settings of tuning ? side.settings : side.settings.slice(0, 1)) {
      const rate = await run('warm-up', side, settings);
      if (rate > best.rate) best = { rate, settings };
    }
    entrants.push({ side, settings: best.settings, rates: [] });
  }

  for (let pass = 0; pass < passes; pass++) {
    for (let turn = 0; turn < entrants.length; turn++) {
      const { side, settings, rates } = entrants[(pass + turn) % entrants.length];
      rates.push(await run(`pass ${pass + 1}`, side, settings));
    }
  }

  return entrants.map(({ side: { name, role, version, durability }, settings, rates }) => ({
    name,
    role,
    version,
    durability,
    settings,
    median: Math.round(median(rates)),
    rates: rates.map(Math.round),
  }));
}

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}
