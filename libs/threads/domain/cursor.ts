import type { Json } from '#expression/json';

/**
 * A place in a thread. A sequence alone is not enough: after a stream is restored and appended to, the same
 * sequence names another message, which only its time gives away.
 */
export type ThreadCursor = {
  /** The last message that was read, wholly or in part. */
  seq: number;
  /** Its time in nanoseconds; null if there was no such message to read it from. */
  time: string | null;
  /** How many of its events were read, and how many are left. */
  offset: number;
  left: number;
};

export function cursorAfter(seq: number, time: string | null): ThreadCursor {
  return { seq, time, offset: 0, left: 0 };
}

export function asThreadCursor(cursor: Json): ThreadCursor {
  return (cursor as ThreadCursor | null) ?? cursorAfter(0, null);
}

export function isSameCursor(a: ThreadCursor, b: ThreadCursor): boolean {
  return a.seq === b.seq && a.time === b.time && a.left === b.left;
}

/** RFC 3339 text with up to nine decimals, as nanoseconds since the epoch. */
export function toNanoseconds(instant: string): string {
  return String(Temporal.Instant.from(instant).epochNanoseconds);
}

export function nanosecondsToMs(time: string): number {
  return Number(time.slice(0, -6));
}
