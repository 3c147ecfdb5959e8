import { drain } from '../drain/workload.js';
import { bareCopy } from './bare-copy.js';
import { pawlWith } from './pawl.js';

/** Each is timed and checked as `drain` is, with the orders in a table in place of a thread. */
const ofRows = { ...drain, unit: 'rows', size: 1_000_000, target: 0.6 };

export const copies = [
  { ...ofRows, name: 'copy', title: 'Copy a table', sides: [pawlWith('postgres.table'), bareCopy] },
  {
    ...ofRows,
    name: 'capture',
    title: "Catch up with a table's inserts by change capture",
    size: 200_000,
    target: null,
    sides: [pawlWith('postgres.changes', { follows: true }), bareCopy],
  },
];
