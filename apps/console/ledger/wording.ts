import type { LedgerEntry, OpenState, WaitingReason } from 'pawl/client';

const REASONS: Record<WaitingReason, string> = {
  behind: 'Waits behind an earlier change of the same record.',
  in_flight: 'Its write has been sent, and has yet to be answered.',
  calling: 'Waits for the answer of transform.call.',
  rate_limited: 'The destination has asked for a pause.',
};

export const MEANINGS: Record<OpenState, string> = {
  dead: 'These will not be tried again unless you replay them. They hold nothing up.',
  retrying: 'These are tried again by themselves. Later changes of the same records wait for them.',
  waiting: 'These go on by themselves.',
  uncertain: 'These may or may not have arrived. Open each one to decide.',
};

export const whyOf = ({ error, reason }: Pick<LedgerEntry, 'error' | 'reason'>) =>
  error?.message ?? (reason ? REASONS[reason] : '');
