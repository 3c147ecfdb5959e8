import { attachedSince, isRewritten, type Layout } from '../domain/layout.js';
import { COMPARABLE_XIDS } from '../domain/xid.js';
import type { Reading } from '../read/table-reader.js';

/*
 * A poll is one pass over the rows that were written by transaction `since` or a later one. Whatever a pass cannot
 * see was written by a transaction that had not ended when it began, and the oldest of those is the next `since`.
 * That holds for savepoints too, whose ids are above their parents', and it asks nothing of any column's values.
 */

/** A row as it was read. While it is still so, the database has not been restored to a time before it. */
export type Witness = { place: string[]; xid: number };

/** A value of the cursor column, which a later config may have replaced. */
export type Mark = { column: string; value: string };

export type Pass = {
  /** The `since` of the next pass. */
  horizon: number;
  /** No earlier pass has read a row of this transaction or a later one. */
  unseen: number;
  after: string[] | null;
  /** Partitions to read whole. */
  attached: number[];
  /** A quick pass reads only rows whose cursor column has reached this value, and leaves `since` alone. */
  quickFrom: Mark | null;
  /** The instant that a resync asked for. */
  notBefore: number | null;
  /** The time that a pass takes when nothing has changed. */
  scanMs: number;
};

export type PollState = {
  /** How often reading has gone back, and how many passes have ended. */
  era: number;
  passes: number;
  server: string;
  layout: Layout;
  /** Null to read every row. */
  since: number | null;
  /** The frontier after the last read. */
  seen: number;
  /** The newest first. */
  witnesses: Witness[];
  /** The cursor column's highest value when the last pass began. */
  highest: Mark | null;
  /** Until then, in epoch milliseconds, quick passes will do. */
  quickUntil: number;
  pass: Pass | null;
};

/** A scan that takes longer than this gets a fiftieth of the time, if a cursor column can stand in between. */
const SLOW_SCAN_MS = 250;
const REST_PER_SCAN = 50;
const MOST_WITNESSES = 4;

export function firstState({ server, layout }: Reading, era = 0): PollState {
  const unread = { since: null, seen: 0, witnesses: [], highest: null, quickUntil: 0, pass: null };
  return { era, passes: 0, server, layout, ...unread };
}

export function mustStartOver({ layout, since }: PollState, reading: Reading): boolean {
  const isOutOfReach =
    reading.relation.hasXmin && since !== null && reading.frontier - since > COMPARABLE_XIDS;
  return isOutOfReach || isRewritten(layout, reading.layout, reading.columns);
}

export function beginPass(state: PollState, reading: Reading, highest: Mark | null, now: number) {
  const attached = attachedSince(state.layout, reading.layout);
  const isQuick = highest !== null && attached.length === 0 && now < state.quickUntil;
  const pass: Pass = {
    horizon: reading.horizon,
    unseen: state.seen,
    after: null,
    attached,
    quickFrom: isQuick ? state.highest : null,
    notBefore: null,
    scanMs: 0,
  };
  return { ...state, layout: reading.layout, highest, pass };
}

export function endPass(state: PollState, { quickFrom, horizon, scanMs }: Pass, now: number): PollState {
  const ended = { ...state, passes: state.passes + 1, pass: null };
  if (quickFrom !== null) return ended;
  return { ...ended, since: horizon, quickUntil: scanMs > SLOW_SCAN_MS ? now + REST_PER_SCAN * scanMs : 0 };
}

/** Whether another pass has read, or will read, a row that this transaction wrote. Only those need fingerprints. */
export function isReadTwice({ since }: PollState, pass: Pass, xid: number): boolean {
  return pass.quickFrom !== null || xid >= pass.horizon || (since !== null && xid < pass.unseen);
}

export function withWitness(witnesses: Witness[], witness: Witness): Witness[] {
  const others = witnesses.filter(({ place }) => place.some((value, at) => value !== witness.place[at]));
  return [witness, ...others].sort((a, b) => b.xid - a.xid).slice(0, MOST_WITNESSES);
}

/** Forgets that anything after this transaction was read, since a restored database gives those ids out again. */
export function rewind(state: PollState, xid: number): PollState {
  const { since, pass, witnesses } = state;
  return {
    ...state,
    era: state.era + 1,
    since: since === null ? null : Math.min(since, xid + 1),
    pass: pass && { ...pass, horizon: Math.min(pass.horizon, xid + 1) },
    witnesses: witnesses.filter((witness) => witness.xid <= xid),
  };
}
