import type { AutomationStatus, Phase } from './answers.js';

const WORST_FIRST: Phase[] = ['blocked', 'degraded', 'backpressure', 'active', 'paused'];

/** That of the automation's worst drive, as in the overview: `paused` only if all are. */
export function phaseOf({ drives }: AutomationStatus): Phase {
  return WORST_FIRST.find((phase) => drives.some((drive) => drive.phase === phase)) ?? 'active';
}
