import { writeFileSync } from 'node:fs';
import { interruption } from '../../../dist/apps/cli/interruption.js';
import { flushed, print, printJson } from '../../../dist/apps/cli/terminal/output.js';
import { reportView } from './report.js';
import { allMet } from './verdicts.js';

/** Returns the exit code. */
export async function benchmark(options) {
  const { runSuite } = await import(`../${options.suite}/suite.js`);
  const signal = interruption();
  try {
    const results = await runSuite({ ...options, signal });
    if (options.out) writeFileSync(options.out, `${JSON.stringify(results, null, 2)}\n`);
    if (options.json) printJson(results);
    else print(...reportView(results));
    await flushed();
    return allMet(results) ? 0 : 1;
  } catch (error) {
    console.error(signal.aborted ? 'Interrupted.' : error);
    return 1;
  }
}
