// `npm run faults -- --help`. docs/guarantees.md says what each scenario shows.
import { setMaxListeners } from 'node:events';
import { Argument, InvalidArgumentError, Option, program } from 'commander';
import { countByKind } from './count-by-kind.js';
import { FAULTS } from './faults.js';
import { MUTANTS } from './rig/mutants.js';

const SCENARIOS = ['random', 'mutants', 'rolling', 'takeover', 'fairness', 'soak'];

function count(text) {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

program
  .name('npm run faults --')
  .addArgument(new Argument('[scenario]').choices(SCENARIOS).default('random'))
  .option('--seed <n>', 'fixes the workload and the schedule', count, 1)
  .option('--faults <n>', 'how many to inject', count, 50)
  .option('--events <n>', 'how many go into the tables', count, 100_000)
  .option('--gap-ms <n>', 'the mean time between faults', count, 1500)
  .addOption(new Option('--only <kinds...>', 'kinds of fault').choices(Object.keys(FAULTS)))
  .option('--nats-nodes <n>', '3 for a cluster with replicated streams', count, 1)
  .addOption(new Option('--mutant <name>', 'a safeguard to take out').choices(Object.keys(MUTANTS)))
  .option('--minutes <n>', 'of the soak', count, 20)
  .option('--limit <minutes>', 'gives up after this long', count, 45)
  .parse();

const [scenario] = program.processedArgs;
const interrupted = new AbortController();
const { signal } = interrupted;
const log = (line) => console.error(`${new Date().toISOString().slice(11, 23)} ${line}`);
setMaxListeners(0);
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'])
  process.on(name, () => interrupted.abort(new Error(name)));
setTimeout(() => interrupted.abort(new Error('the time limit')), program.opts().limit * 60_000);

try {
  const { [scenario]: run } = await import(`./scenarios/${scenario}.js`);
  const { violations, ...figures } = await run({ ...program.opts(), signal, log });
  for (const [kind, all] of Map.groupBy(violations, ({ kind }) => kind))
    for (const { detail } of all.slice(0, 5)) log(`VIOLATION ${kind}: ${detail}`);
  const report = { scenario, seed: program.opts().seed, ...figures, violations: countByKind(violations) };
  console.log(JSON.stringify(report, null, 2));
  process.exit(violations.length > 0 ? 1 : 0);
} catch (error) {
  log(signal.aborted ? `Stopped by ${signal.reason.message}` : error.stack);
  process.exit(2);
}
