// The process of one side other than Pawl, so that its memory and its garbage are its own. It runs what it is sent.
import { on, once } from 'node:events';
import { interruption } from '../../../dist/apps/cli/interruption.js';
import { attachRig } from '../harness/rig.js';

const [system] = await once(process, 'message');
const orders = on(process, 'message', { close: ['disconnect'] });
const { ALL } = await import('./all.js');
const workload = ALL.find(({ name }) => name === process.argv[2]);
const side = workload.sides.find(({ name }) => name === process.argv[3]);
const signal = interruption();

await attachRig(system, { signal }, async (rig) => {
  process.send('ready');
  for await (const [{ settings, size }] of orders)
    process.send(await workload.run(rig, side, settings, size));
}).catch((error) => {
  if (!signal.aborted) console.error(error);
  process.exit(1);
});
process.exit(0);
