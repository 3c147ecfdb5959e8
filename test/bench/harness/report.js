import { count } from '../../../dist/apps/cli/terminal/format.js';
import { paint } from '../../../dist/apps/cli/terminal/paint.js';
import { table } from '../../../dist/apps/cli/terminal/table.js';

const MEMORY_LIMIT_MB = 300;

/** Null unless both Pawl and a peer ran. */
export function speedVerdict(sides, target) {
  const pawl = sides.find(({ role }) => role === 'pawl');
  const [best] = sides.filter(({ role }) => role === 'peer').sort((a, b) => b.median - a.median);
  if (!pawl || !best) return null;
  const ratio = pawl.median / best.median;
  return { best_peer: best.name, ratio, target, met: ratio >= target };
}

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

function workloadView({ title, size, sides, verdict }) {
  const spread = ({ rates, median }) => (Math.max(...rates) - Math.min(...rates)) / median;
  const columns = [
    { title: 'side', text: ({ name, version }) => (version ? `${name} ${version}` : name) },
    { title: 'median/s', align: 'right', text: ({ median }) => count(median), color: () => paint.bold },
    { title: 'slowest', align: 'right', text: ({ rates }) => count(Math.min(...rates)) },
    { title: 'fastest', align: 'right', text: ({ rates }) => count(Math.max(...rates)) },
    { title: 'spread', align: 'right', text: (side) => `${Math.round(spread(side) * 100)}%` },
    { title: 'settings', text: ({ settings }) => settingsText(settings) },
  ];
  const heading = `${title}: ${count(size)} events, median of ${sides[0].rates.length}`;
  return ['', paint.bold(heading), ...table(columns, sides, Infinity), '', speedLine(verdict)];
}

function settingsText(settings) {
  return (
    Object.entries(settings)
      .map(([name, value]) => `${name}=${value}`)
      .join(' ') || 'defaults'
  );
}

function speedLine(verdict) {
  if (!verdict) return 'There is no ratio without both Pawl and a peer.';
  const { met, ratio, best_peer: peer, target } = verdict;
  // Rounded down, so that a miss never reads as the target.
  return `${mark(met)} Pawl is ${(Math.floor(ratio * 100) / 100).toFixed(2)}× the best peer, ${peer} (target: ${target}×)`;
}

function memoryLine({ met, services, limit_mb: limit }) {
  return `${mark(met)} Peak memory: ${services.map(({ name, mb }) => `${name} ${mb} MB`).join(', ')} (limit: ${limit} MB)`;
}

function mark(met) {
  return met ? paint.green('✓') : paint.red('✗');
}
