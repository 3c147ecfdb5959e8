import { type Drive, isHalted } from '../../drives/domain/drive.js';

/** After work, a drive keeps its slot and listens this long, so a steady trickle needs no wake-ups. */
const LINGER_MS = 1000;
/** A source that stays open waits this long at a time, and its drive then looks whether it is still current. */
const LISTEN_MS = 3000;
/** An idle listener that has made room waits this long, or those that outnumber the slots would swap without rest. */
const REQUEUE_MS = 1000;
/** Keeps a drive that can get nothing done from spinning. */
export const STALLED_MS = 100;

export interface RoundEnd {
  drive: Drive;
  /** Whether it settled or passed anything. */
  progressed: boolean;
  /** Whether the source may hold more that no wake-up will tell of. */
  more: boolean;
}

export interface Outlook {
  now: number;
  /** When the next ledger row is due; Infinity if none is. */
  rowsDueAt: number;
  /** Whether the round that has ended waited for its first item. */
  hasWaited: boolean;
  /** Whether the source stays open between items. */
  listens: boolean;
  /** Whether the turn is over, and whether the slot's room is needed. */
  mustYield: boolean;
  isWanted: boolean;
}

/** Another round that waits this long for a first item, or the end of the turn, with when the drive is next due. */
export type Move = { waitMs: number } | { dueAt: number };

export function hasBacklog({ drive: { phase, pullAt }, more }: RoundEnd, now: number): boolean {
  return phase === 'active' && (more || (pullAt !== null && pullAt <= now));
}

export function nextMove(end: RoundEnd, outlook: Outlook): Move {
  const { drive, progressed, more } = end;
  const { now, rowsDueAt, hasWaited, listens, mustYield, isWanted } = outlook;
  if (isHalted(drive)) return { dueAt: rowsDueAt };
  if (drive.retryAt !== null) return { dueAt: drive.retryAt };
  if (mustYield && listens)
    return { dueAt: progressed || more ? now : Math.min(rowsDueAt, now + REQUEUE_MS) };
  if (hasBacklog(end, now) || rowsDueAt <= now) {
    if (mustYield) return { dueAt: now };
    return progressed || hasWaited ? { waitMs: 0 } : { dueAt: now + STALLED_MS };
  }
  const isActive = drive.phase === 'active';
  if (isActive && drive.pullAt !== null) return { dueAt: Math.min(rowsDueAt, drive.pullAt) };
  if (isActive && listens) return { waitMs: Math.min(LISTEN_MS, rowsDueAt - now) };
  // Whatever is appended from here on makes the slot due again.
  return progressed && !isWanted ? { waitMs: Math.min(LINGER_MS, rowsDueAt - now) } : { dueAt: rowsDueAt };
}
