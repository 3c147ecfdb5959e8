/** A row carries only the low 32 bits of its transaction's id. Cursors hold whole ids, which never wrap. */
export const XID_CYCLE = 2 ** 32;

/** Postgres compares short ids only within half a cycle. This leaves room for a poll that takes long. */
export const COMPARABLE_XIDS = 1.5 * 2 ** 30;

/** The last whole id before `end` that has these low bits. */
export function wholeXid(short: number, end: number): number {
  return end - 1 - ((end - 1 - short) >>> 0);
}
