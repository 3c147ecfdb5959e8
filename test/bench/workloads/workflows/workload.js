import { dbos } from './dbos.js';
import { pawl } from './pawl.js';
import { restate } from './restate.js';
import { runOfKind } from './timing.js';

const chains = { unit: 'runs', size: 2000, shape: 'chain' };
const fan = { unit: 'iterations', size: 1000, shape: 'fan' };

export const workflows = [
  workload('runs', 'Five-step runs', chains, { dbos: { must: 2 }, restate: { must: 1, aim: 2 } }),
  workload('runs-writes', 'Five-step runs, each step writing a record', chains, { writes: true }),
  workload('iterations', 'One run of many iterations', fan, { dbos: { must: 2 }, restate: { aim: 2 } }),
  workload('iterations-writes', 'One run, each iteration writing a record', fan, { writes: true }),
  workload('serial', 'One run, one iteration at a time', fan, { serial: true }),
  workload('serial-writes', 'One run, one iteration at a time, each writing a record', fan, {
    serial: true,
    writes: true,
  }),
];

function workload(name, title, { unit, size, shape }, { writes = false, serial = false, ...targets }) {
  const kind = { shape, writes, serial };
  return {
    name,
    title,
    unit,
    size,
    extra: writes || serial,
    // The best width for a part of one run's iterations is not the best for all of them.
    warmUpShare: shape === 'fan' ? 1 : undefined,
    goals: ['dbos', 'restate'].map((peer) => ({ against: [peer], ...targets[peer] })),
    sides: [pawl, dbos, restate].map((side) => ({ ...side, ...side.describe(kind) })),

    run: runOfKind(kind),
  };
}
