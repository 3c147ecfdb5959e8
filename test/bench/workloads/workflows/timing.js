import { deepStrictEqual } from 'node:assert/strict';
import { upTo } from '../../harness/loops.js';
import { expectedOutputs, recordName } from './work.js';

/**
 * A side's `open(rig, settings, job, numbers)` gives `execute()`, `results()` and `close()`. Only `execute` is
 * timed: from before the first run is started until the side has reported that the last one has finished.
 */
export const runOfKind = (kind) => async (rig, side, settings, count) => {
  const job = { ...kind, length: kind.shape === 'chain' ? 5 : count };
  const numbers = upTo(kind.shape === 'chain' ? count : 1);
  const opened = await side.open(rig, settings, job, numbers);
  try {
    await rig.settle();
    const result = await rig.timed(side, opened.execute);
    deepStrictEqual(await opened.results(), expected(job, numbers), `${side.name} gave wrong results.`);
    return result;
  } finally {
    await opened.close();
  }
};

function expected(job, numbers) {
  const outputs = numbers.map((n) => expectedOutputs(job, n));
  const records = numbers.flatMap((n, run) =>
    outputs[run].map((value, step) => [recordName(n, step), value]),
  );
  return { outputs, records: Object.fromEntries(job.writes ? records : []) };
}
