import type { StepEntry } from '#client/run-answers';

/** The entries of one step: itself, or its iterations. */
export type Step<Entry = StepEntry> = [Entry, ...Entry[]];

export function stepsOf<Entry extends { name: string }>(entries: Entry[]): Step<Entry>[] {
  const steps = new Map<string, Step<Entry>>();
  for (const entry of entries) {
    const step = steps.get(entry.name);
    if (step) step.push(entry);
    else steps.set(entry.name, [entry]);
  }
  return [...steps.values()];
}

export const isOpen = ({ status }: StepEntry) => status === 'pending' || status === 'running';

export const awaitsApproval = ({ status, reason }: StepEntry) =>
  status === 'running' && reason === 'approval';

export const needsPerson = (entry: StepEntry) => entry.status === 'uncertain' || awaitsApproval(entry);
