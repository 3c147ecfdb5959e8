import { drain } from '../events/timing.js';
import { bareCopy } from './bare-copy.js';
import { pawlWith } from './pawl.js';

/** Each is timed and checked as `drain` is, with the orders in a table in place of a thread. */
const ofRows = { run: drain({}), unit: 'rows' };

export const copies = [
  {
    ...ofRows,
    name: 'copy',
    title: 'Copy a table',
    size: 300_000,
    goals: [{ against: ['bare-copy'], must: 0.6, aim: 0.8 }],
    sides: [pawlWith('postgres.table'), bareCopy],
  },
  {
    ...ofRows,
    name: 'capture',
    title: "Catch up with a table's inserts by change capture",
    size: 200_000,
    extra: true,
    goals: [{ against: ['bare-copy'] }],
    sides: [pawlWith('postgres.changes', { follows: true }), bareCopy],
  },
];
