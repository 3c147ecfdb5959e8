import { count } from '../../../dist/apps/cli/terminal/format.js';
import { paint } from '../../../dist/apps/cli/terminal/paint.js';
import { table } from '../../../dist/apps/cli/terminal/table.js';

const MEMORY_LIMIT_MB = 300;

/**
 * Pawl's rate over that of the other sides that ran. A `target` that is a number holds against the best peer, or
 * against the bare limit where the workload has no peer. Otherwise each side gets a ratio, and `target` names those that count.
 */
export function speedVerdicts({ target, sides: all }, sides) {
  const pawl = sides.find(({ role }) => role === 'pawl');
  if (!pawl) return [];
  const verdict = ({ name, median }, wanted = null) => {
    const ratio = pawl.median / median;
    return { against: name, ratio, target: wanted, met: wanted === null ? null : ratio >= wanted };
  };
  const others = sides.filter((side) => side !== pawl);
  if (typeof target !== 'number') return others.map((side) => verdict(side, target?.[side.name]));
  const rivals = all.some(isPeer) ? others.filter(isPeer) : others;
  const [best] = rivals.sort((a, b) => b.median - a.median);
  return best ? [verdict(best, target)] : [];
}

const isPeer = ({ role }) => role === 'peer';

export function memoryVerdict(services) {
  if (services.some(({ mb }) => mb === null)) return null;
  return { services, limit_mb: MEMORY_LIMIT_MB, met: services.every(({ mb }) => mb <= MEMORY_LIMIT_MB) };
}

export function reportView({ machine, workloads, memory }) {
  const { cpu, cores, memory_gib: gib, node, postgres } = machine;
  return [
    ...workloads.flatMap(workloadView),
    memory ? memoryLine(memory) : 'Peak memory was not measured.',
    paint.dim(`${cores} cores of ${cpu}, ${gib} GiB, Node ${node}, Postgres ${postgres}`),
  ];
}

function workloadView({ title, size, unit, sides, skipped, verdicts }) {
  const spread = ({ rates, median }) => (Math.max(...rates) - Math.min(...rates)) / median;
  const columns = [
    { title: 'side', text: ({ name, version }) => (version ? `${name} ${version}` : name) },
    { title: 'median/s', align: 'right', text: ({ median }) => count(median), color: () => paint.bold },
    { title: 'seconds', align: 'right', text: ({ median }) => (size / median).toFixed(3) },
    { title: 'slowest', align: 'right', text: ({ rates }) => count(Math.min(...rates)) },
    { title: 'fastest', align: 'right', text: ({ rates }) => count(Math.max(...rates)) },
    { title: 'spread', align: 'right', text: (side) => `${Math.round(spread(side) * 100)}%` },
    { title: 'settings', text: ({ settings }) => settingsText(settings) },
  ];
  const heading = `${title}: ${count(size)} ${unit}, median of ${sides[0]?.rates.length ?? 0}`;
  return [
    '',
    paint.bold(heading),
    ...table(columns, sides, Infinity),
    ...sides.flatMap(({ name, durability }) => (durability ? paint.dim(`${name} ${durability}.`) : [])),
    ...skipped.map(({ name, reason }) => paint.yellow(`Skipped ${name}: ${reason}.`)),
    '',
    ...(verdicts.length > 0
      ? verdicts.map(speedLine)
      : ['There is no ratio without both Pawl and a side to compare.']),
  ];
}

function settingsText(settings) {
  return (
    Object.entries(settings)
      .map(([name, value]) => `${name}=${value}`)
      .join(' ') || 'defaults'
  );
}

function speedLine({ met, ratio, against, target }) {
  // Rounded down, so that a miss never reads as the target.
  const text = `Pawl is ${(Math.floor(ratio * 100) / 100).toFixed(2)}× as fast as ${against}`;
  return target === null ? `  ${text}` : `${mark(met)} ${text} (target: ${target}×)`;
}

function memoryLine({ met, services, limit_mb: limit }) {
  return `${mark(met)} Peak memory: ${services.map(({ name, mb }) => `${name} ${mb} MB`).join(', ')} (limit: ${limit} MB)`;
}

function mark(met) {
  return met ? paint.green('✓') : paint.red('✗');
}
