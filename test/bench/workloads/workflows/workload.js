import { deepStrictEqual } from 'node:assert/strict';
import { dbos } from './dbos.js';
import { pawl } from './pawl.js';
import { restate } from './restate.js';
import { expectedOutputs, recordName } from './work.js';

const chains = { unit: 'runs', size: 2000, shape: 'chain' };
const fan = { unit: 'iterations', size: 1000, shape: 'fan' };

export const workloads = [
  workload('runs', 'Five-step runs', chains, { target: { dbos: 2, restate: 1 } }),
  workload('runs-writes', 'Five-step runs, each step writing a record', chains, { writes: true }),
  workload('iterations', 'One run of many iterations', fan, { target: { dbos: 2 } }),
  workload('iterations-writes', 'One run, each iteration writing a record', fan, { writes: true }),
  workload('serial', 'One run, one iteration at a time', fan, { serial: true }),
  workload('serial-writes', 'One run, one iteration at a time, each writing a record', fan, {
    serial: true,
    writes: true,
  }),
];

/**
 * A side's `open(rig, settings, job, numbers)` gives `execute()`, `results()` and `close()`. Only `execute` is
 * timed: from before the first run is started until the side has reported that the last one has finished.
 */
function workload(name, title, { unit, size, shape }, { target, writes = false, serial = false }) {
  const kind = { shape, writes, serial };
  return {
    name,
    title,
    unit,
    size,
    target,
    sides: [pawl, dbos, restate].map((side) => ({ ...side, ...side.describe(kind) })),

    async run(rig, side, settings, count) {
      const job = { ...kind, length: shape === 'chain' ? 5 : count };
      const numbers = Array.from({ length: shape === 'chain' ? count : 1 }, (_, index) => index + 1);
      const opened = await side.open(rig, settings, job, numbers);
      try {
        await rig.settle();
        const started = performance.now();
        await opened.execute();
        const seconds = (performance.now() - started) / 1000;
        deepStrictEqual(await opened.results(), expected(job, numbers), `${side.name} gave wrong results.`);
        return seconds;
      } finally {
        await opened.close();
      }
    },
  };
}

function expected(job, numbers) {
  const outputs = numbers.map((n) => expectedOutputs(job, n));
  const records = numbers.flatMap((n, run) =>
    outputs[run].map((value, step) => [recordName(n, step), value]),
  );
  return { outputs, records: Object.fromEntries(job.writes ? records : []) };
}
