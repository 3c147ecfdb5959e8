import { pause } from '#host/repeat';
import { Fenced } from '#slots/lease';
import { type Drive, isHalted, unresolved } from '../drives/domain/drive.js';
import { fenceOf, isCurrent } from '../drives/store/drives.js';
import { nextDueAt } from '../ledger/store/due-chains.js';
import { Round, type Turn } from './round.js';

/** After work, a drive keeps its slot and listens this long, so a steady trickle needs no wake-ups. */
const LINGER_MS = 1000;
/** A source that stays open waits this long at a time, and its drive then looks whether it is still current. */
const LISTEN_MS = 3000;
/** An idle listener that has made room waits this long, or those that outnumber the slots would swap without rest. */
const REQUEUE_MS = 1000;
/** Keeps a drive that can get nothing done from spinning. */
const STALLED_MS = 100;

export interface Watcher {
  changed(before: Drive, after: Drive): void;
  backlogged(hasMore: boolean): void;
}

/** Round after round, until the drive is idle or its turn is over. Answers with when it is next due. */
export async function takeRounds(turn: Turn, drive: Drive, watcher: Watcher): Promise<number> {
  const { database, lease, program, feed } = turn;
  const rowsDueAt = async () =>
    (unresolved(drive.ledger) > 0 ? await nextDueAt(database, drive.id, isHalted(drive)) : null) ?? Infinity;
  if (program.listens) lease.stay();
  let dueAt = await rowsDueAt();
  for (let waitMs = 0; ;) {
    const startedAt = lease.now();
    if (!isHalted(drive)) feed.committed(drive.cursor);
    const end = await new Round(turn, drive).run(dueAt <= startedAt, waitMs);
    lease.isStarting = false;
    watcher.changed(drive, end.drive);
    drive = end.drive;
    dueAt = await rowsDueAt();
    const now = lease.now();
    if (isHalted(drive)) return dueAt;
    if (drive.retryAt !== null) return drive.retryAt;
    const isActive = drive.phase === 'active';
    const pullAt = isActive ? drive.pullAt : null;
    const hasMore = isActive && (end.more || (pullAt !== null && pullAt <= now));
    const isDue = hasMore || dueAt <= now;
    if (lease.yielding.aborted && program.listens)
      return end.progressed || end.more ? now : Math.min(dueAt, now + REQUEUE_MS);
    if (lease.yielding.aborted && isDue) return now;
    watcher.backlogged(hasMore);
    if (!isDue && pullAt !== null) return Math.min(dueAt, pullAt);
    if (!isDue && isActive && program.listens) {
      if (!end.progressed && !(await isCurrent(database, fenceOf(drive)))) throw new Fenced();
      if (!end.progressed && waitMs > 0) await pause(STALLED_MS - (now - startedAt), lease.yielding);
      waitMs = Math.min(LISTEN_MS, dueAt - now);
    } else if (isDue) {
      if (!end.progressed && waitMs === 0) return now + STALLED_MS;
      waitMs = 0;
    } else {
      // Whatever is appended from here on makes the slot due again.
      if (!end.progressed || lease.isWanted) return dueAt;
      waitMs = Math.min(LINGER_MS, dueAt - now);
    }
  }
}
