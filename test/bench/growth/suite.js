import { sizeOf } from '../harness/options.js';
import { eachRow } from '../harness/shapes.js';
import { idle, status, timers, workers } from './standing.js';
import { help, warmStart } from './start-up.js';
import { tenfolds } from './tenfold.js';

/** A row's `measure(onSystem, size, options)` gives its figures. */
export const runSuite = (options) =>
  eachRow([...tenfolds, idle, timers, status, workers, help, warmStart], options, async (row, onSystem) => {
    const figures = await row.measure(onSystem, sizeOf(row, options), options);
    return {
      figures: figures.map((each) => ({ ...each, row: row.name, what: `${row.title}: ${each.what}` })),
    };
  });
