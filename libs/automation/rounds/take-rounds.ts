import { pause } from '#host/repeat';
import { Fenced } from '#slots/lease';
import { type Drive, isHalted, unresolved } from '../drives/domain/drive.js';
import { fenceOf, isCurrent } from '../drives/store/drives.js';
import { nextDueAt } from '../ledger/store/due-chains.js';
import { hasBacklog, nextMove, STALLED_MS } from './domain/next-move.js';
import { Round, type Turn } from './round.js';

export type OnRound = (before: Drive, after: Drive, hasBacklog: boolean) => void;

/** Round after round, until the drive is idle or its turn is over. Answers with when it is next due. */
export async function takeRounds(turn: Turn, drive: Drive, onRound: OnRound): Promise<number> {
  const { database, lease, program, feed } = turn;
  const { listens } = program;
  const nextRowAt = async () =>
    (unresolved(drive.ledger) > 0 ? await nextDueAt(database, drive.id, isHalted(drive)) : null) ?? Infinity;
  if (listens) lease.stay();
  let rowsDueAt = await nextRowAt();
  for (let waitMs = 0; ;) {
    const startedAt = lease.now();
    if (!isHalted(drive)) feed.committed(drive.cursor);
    const end = await new Round(turn, drive).run(rowsDueAt <= startedAt, waitMs);
    onRound(drive, end.drive, hasBacklog(end, lease.now()));
    drive = end.drive;
    rowsDueAt = await nextRowAt();
    const [now, hasWaited] = [lease.now(), waitMs > 0];
    const { yielding, isWanted } = lease;
    const move = nextMove(end, { now, rowsDueAt, hasWaited, listens, mustYield: yielding.aborted, isWanted });
    if ('dueAt' in move) return move.dueAt;
    waitMs = move.waitMs;
    if (waitMs === 0 || end.progressed) continue;
    // A listener that hears nothing commits nothing, so it would not learn that it has been overtaken.
    if (!(await isCurrent(database, fenceOf(drive)))) throw new Fenced();
    if (hasWaited) await pause(STALLED_MS - (now - startedAt), yielding);
  }
}
