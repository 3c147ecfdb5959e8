import { expect, it } from 'vitest';
import { Lease } from '#slots/lease';
import { compileWorkflow } from '../graph/domain/graph.js';
import { initialRun, RUN_BYTES, unitOf } from './domain/run.js';
import { Journal } from './journal.js';

it.each([
  ['a', [undefined, undefined, undefined]],
  ['語', [undefined, 'run_too_large', 'run_too_large']],
])('measures outputs of "%s" against what a run may take in bytes', async (letter, codes) => {
  const names = ['a', 'b', 'c'];
  const steps = names.map((name) => ({ name, task: { modelName: 'm', method: 'm' } }));
  const run = initialRun('r', compileWorkflow({ kind: 'workflow', name: 'w', steps }));
  const lease = new Lease({ id: 'r', epoch: 1, now: 0 }, performance.now());
  const journal = new Journal({ commit: async () => true }, lease, run, RUN_BYTES - 5000, () => {});
  for (const step of names)
    journal.note({ type: 'step_succeeded', step, index: null, output: letter.repeat(1000) });
  await journal.stored;
  expect(names.map((name) => unitOf(run, name, null).error?.code)).toEqual(codes);
});
