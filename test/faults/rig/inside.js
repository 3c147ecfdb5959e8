// Loaded into each service before the product: a clock that can be set wrong, a look at the heap, and the mutant.
import { installMutant } from './mutants.js';

let skewMs = 0;

globalThis.Date = new Proxy(Date, {
  construct: (Real, args, target) =>
    Reflect.construct(Real, args.length > 0 ? args : [Real.now() + skewMs], target),
  get: (Real, key) => (key === 'now' ? () => Real.now() + skewMs : Real[key]),
});

process.on('message', (message) => {
  skewMs = message.skewMs ?? skewMs;
  if (message.collect) globalThis.gc();
  process.send({ ...process.memoryUsage(), handles: process.getActiveResourcesInfo().length });
});

if (process.env.FAULTS_MUTANT) installMutant(process.env.FAULTS_MUTANT);
