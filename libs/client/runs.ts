/** How the CLI and the console read a run. */
import type { RunStatus, StepEntry } from './run-answers.js';

export const RUN_STATUSES: RunStatus[] = ['running', 'suspended', 'succeeded', 'failed', 'cancelled'];

/** A step's status and its reason, as one word. `skipped` is for a dependency. */
export type StepState = StepEntry['status'] | 'guarded' | 'approval' | 'retrying' | 'waiting';

export function stateOf({ status, reason }: StepEntry): StepState {
  if (status === 'skipped') return reason === 'guarded' ? reason : status;
  if ((status !== 'running' && status !== 'pending') || reason === null) return status;
  return reason === 'approval' ? reason : reason === 'retry' ? 'retrying' : 'waiting';
}

/** The entries of one step: itself, or its iterations. */
export type Entries<Entry = StepEntry> = [Entry, ...Entry[]];

export function byStep<Entry extends { name: string }>(entries: Entry[]): Entries<Entry>[] {
  return [...Map.groupBy(entries, ({ name }) => name).values()] as Entries<Entry>[];
}

/** How often each word occurs, in the given order. Those that do not are left out. */
export function tally<Word>(words: Word[], order: readonly Word[]): [Word, number][] {
  const counts = new Map(order.map((word) => [word, 0]));
  for (const word of words) counts.set(word, counts.get(word)! + 1);
  return [...counts].filter(([, count]) => count > 0);
}
