import { count } from '../../../dist/apps/cli/terminal/format.js';
import { backlog, checkRows, intoTable, plainEvent, plainRows, runOf } from '../harness/shapes.js';
import { summarise, total } from '../harness/statistics.js';
import { figure, largestService } from '../harness/verdicts.js';
import { fileOf } from '../wide/sources.js';
import { pawlWith } from '../workloads/copy/pawl.js';
import { pawl } from '../workloads/events/pawl.js';
import { drain } from '../workloads/events/timing.js';
import { pawl as pawlWorkflows } from '../workloads/workflows/pawl.js';
import { runOfKind } from '../workloads/workflows/timing.js';

const MOST_TIME = 12;
/** "No more memory", with room for when the collector happens to run. */
const MOST_MEMORY = 1.25;

/** Times `size` and then ten times that, after a warm-up at `size`. Memory is that of the four services together. */
const tenfold = (name, title, size, run, { streamed = true } = {}) => ({
  name,
  title,
  size,
  measure: (onSystem, small, { passes = 1 }) =>
    onSystem(async (rig) => {
      const at = async (items) => {
        const runs = [];
        while (runs.length < passes) runs.push(await run(rig, items));
        const { median, memory_mb } = summarise(runs, items);
        return {
          items,
          seconds: items / median,
          mb: total({ ...memory_mb, nats: 0 }),
          natsMb: memory_mb.nats ?? 0,
        };
      };
      await run(rig, small);
      const [one, ten] = [await at(small), await at(small * 10)];
      const both = (text) => [one, ten].map(text).join(' to ');
      return [
        figure(
          `time for ${both(({ items }) => count(items))}, ${both(({ seconds }) => seconds.toFixed(2))} s`,
          ten.seconds / one.seconds,
          '×',
          { most: MOST_TIME },
        ),
        figure(
          `memory, ${both(({ mb }) => mb)} MB (NATS ${both(({ natsMb }) => natsMb)})`,
          ten.mb / one.mb || 0,
          '×',
          streamed ? { most: MOST_MEMORY } : {},
        ),
        ...largestService(rig.peakMemory()),
      ];
    }),
});

const drainOf = (side) => (rig, size) => drain({})(rig, side, {}, size);
const fanOut = (rig, size) => runOfKind({ shape: 'fan' })(rig, pawlWorkflows, {}, size);

/** The work leaves `size` dead rows in the ledger of the sync `name`, and checks their number. */
export async function deadLedger(rig, size, name) {
  const sync = {
    transform: { map: { id: 'payload.id', v: 'payload.missing' } },
    sink: await intoTable(rig, name),
  };
  return {
    work: await backlog(rig, name, size, plainEvent, sync, { dead: size }),
    check: () => checkRows(rig, name, plainRows(0)),
  };
}

export const tenfolds = [
  tenfold('backlog', 'Ten times the backlog', 100_000, drainOf(pawl)),
  tenfold('table', 'Ten times the table', 100_000, drainOf(pawlWith('postgres.table'))),
  tenfold('file', 'Ten times the file', 100_000, runOf(fileOf('csv'))),
  tenfold('fan-out', 'Ten times the fan-out', 10_000, fanOut, { streamed: false }),
  tenfold('ledger', 'Ten times the ledger', 50_000, runOf(deadLedger)),
];
