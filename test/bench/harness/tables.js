// Results as `{ title, columns, rows, notes }`, for a terminal and for a page alike. A column is `[title, text, align]`.
import { count } from '../../../dist/apps/cli/terminal/format.js';
import { total } from './statistics.js';

export const scoreText = ({ p50, median }) => (p50 ? `${p50} ms` : `${count(median)}/s`);

export const settingsText = (settings) =>
  Object.entries(settings)
    .map(([name, value]) => `${name}=${value}`)
    .join(' ') || 'defaults';

const sideText = ({ name, version }) => (version ? `${name} ${version}` : name);

export const machineText = ({ cpu, cores, memory_gib: gib, node, postgres }) =>
  `${cores} cores of ${cpu}, ${gib} GiB, Node ${node}, Postgres ${postgres}`;

const number = (value) => (value >= 100 ? count(value) : String(Number(value.toPrecision(3))));
/** Rounded down, so that a miss never reads as the target. */
const times = (ratio) => `${(Math.floor(ratio * 100) / 100).toFixed(2)}×`;
const judged = (met, bound) => (met === null ? '' : `${met ? '✓' : '✗'} ${bound}`);
const sumText = (byGroup) => (Object.keys(byGroup).length > 0 ? number(total(byGroup)) : '');
const partsText = (byGroup) =>
  Object.entries(byGroup)
    .map(([group, value]) => `${group} ${number(value)}`)
    .join(', ');

const CPU = ['CPU µs/item', ({ cpu_us }) => sumText(cpu_us), 'right'];

export function tablesOf({ workloads = [], shapes = [], requests = [], figures = [] }) {
  return [
    ...workloads.map(sidesTable),
    ratiosTable(workloads),
    shapesTable(shapes),
    requestsTable(requests),
    figuresTable(figures),
  ].filter(({ rows, notes = [] }) => rows.length + notes.length > 0);
}

function sidesTable({ title, size, unit, sides, skipped }) {
  const spread = ({ rates, median }) => (Math.max(...rates) - Math.min(...rates)) / median;
  const speed = sides[0]?.p50
    ? ['p50', 'p99'].map((at) => [`${at} ms`, (side) => side[at].toFixed(1), 'right'])
    : [
        ['Median/s', ({ median }) => count(median), 'right'],
        ['Spread', (side) => `${Math.round(spread(side) * 100)}%`, 'right'],
      ];
  return {
    title: `${title}: ${count(size)} ${unit}, passes: ${sides[0]?.rates.length ?? 0}`,
    columns: [
      ['Side', sideText],
      ...speed,
      CPU,
      ['Peak MB', ({ memory_mb }) => sumText(memory_mb), 'right'],
      ['Settings', ({ settings }) => settingsText(settings)],
    ],
    rows: sides,
    notes: [
      ...sides.filter(({ role }) => role === 'pawl').map(({ cpu_us }) => `Pawl's CPU: ${partsText(cpu_us)}.`),
      ...sides.flatMap(({ name, durability }) => (durability ? `${name} ${durability}.` : [])),
      ...(sides.some(({ memory_mb }) => memory_mb.benchmark)
        ? ["A peak other than Pawl's includes the harness, which shares that side's process."]
        : []),
      ...skipped.map(({ name, reason }) => `Skipped ${name}: ${reason}.`),
    ],
  };
}

function ratiosTable(workloads) {
  return {
    title: 'How many times as fast Pawl is',
    columns: [
      ['Workload', ({ title, figure }) => (figure ? `${title}, ${figure}` : title)],
      ['Against', ({ against }) => against],
      ['Ratio', ({ ratio }) => times(ratio), 'right'],
      ['Must reach', ({ met, must }) => judged(met, `${must}×`)],
      ['Aim', ({ aim_met, aim }) => judged(aim_met, `${aim}×`)],
    ],
    rows: workloads.flatMap(({ title, verdicts }) => verdicts.map((verdict) => ({ title, ...verdict }))),
  };
}

function shapesTable(shapes) {
  return {
    title: 'Pawl on other shapes',
    columns: [
      ['Shape', ({ title }) => title],
      ['Items', ({ size }) => count(size), 'right'],
      ['Items/s', ({ median }) => count(median), 'right'],
      ['A few', ({ few }) => `${few.size} in ${count(few.ms)} ms`, 'right'],
      CPU,
      ['Largest service', ({ largest: { name, mb }, met }) => judged(met, `${name} ${mb} MB`)],
      ['CPU by process', ({ cpu_us }) => partsText(cpu_us)],
    ],
    rows: shapes,
  };
}

function requestsTable(requests) {
  const msOn = (system) => [
    `${system} system, ms`,
    (row) => (row[system] ? number(row[system]) : ''),
    'right',
  ];
  return {
    title: 'Lists and commands',
    columns: [['What', ({ title }) => title], msOn('small'), msOn('large')],
    rows: requests,
  };
}

function figuresTable(figures) {
  const bound = ({ met, most, least, unit }) =>
    judged(met, most === undefined ? `at least ${least}${unit}` : `at most ${number(most)}${unit}`);
  return {
    title: 'Figures',
    columns: [
      ['What', ({ what }) => what],
      ['Measured', ({ value, unit }) => `${number(value)}${unit}`, 'right'],
      ['Must be', bound],
    ],
    rows: figures.filter(({ error }) => !error),
    notes: figures.filter(({ error }) => error).map(({ what, error }) => `✗ ${what} failed: ${error}`),
  };
}
