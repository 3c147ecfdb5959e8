import type { StepEntry } from '#client/run-answers';

export const isOpen = ({ status }: StepEntry) => status === 'pending' || status === 'running';

export const awaitsApproval = ({ status, reason }: StepEntry) =>
  status === 'running' && reason === 'approval';

export const needsPerson = (entry: StepEntry) => entry.status === 'uncertain' || awaitsApproval(entry);
