import type { Client } from '#client/client';
import { Problem } from '#client/problem';
import type { Run, StepEntry } from '#client/run-answers';
import { needsPerson } from './steps.js';

const NESTED_RUNS_READ = 5;

/** A step that only a person can settle. */
export interface Decision {
  run: string;
  entry: StepEntry;
}

/** Those of the run itself, then those of the first few nested runs that it waits for and the caller may read. */
export async function decisionsOf(client: Client, run: Run): Promise<Decision[]> {
  if (run.status === 'cancelled') return [];
  let decisions = run.steps.filter(needsPerson).map((entry) => ({ run: run.id, entry }));
  const nested = run.steps.flatMap((entry) => (entry.reason === 'workflow' && entry.run) || []);
  for (const id of nested.slice(0, NESTED_RUNS_READ)) {
    try {
      decisions = decisions.concat(await decisionsOf(client, await client.run(id, { outputs: false })));
    } catch (error) {
      if (!(error instanceof Problem && error.status === 404)) throw error;
    }
  }
  return decisions;
}
