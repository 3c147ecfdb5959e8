import type { SinkPort } from '#plugin/sink';

/*
 * Pages start small, grow while there is a backlog, and shrink for a slow sink so that a crash repeats
 * little. The size is committed with each round, so the page that follows a crash is as long as the one it
 * repeats, and takes no record back to an older state, unless time runs out and it has to be cut.
 */

type Sink = Pick<SinkPort, 'batching' | 'delivery'>;

export const DEFAULT_PAGE_SIZE = 4000;
const FIRST = 250;
/** All the intents of a page become uncertain if the sink host dies, so such pages stay small. */
const AT_MOST_ONCE = { first: 16, most: 128 };
const SLOW_MS = 2000;
/** An item that goes to the ledger takes several times the memory of one that passes. */
const MOSTLY_FAILING = 1000;

function firstPage(sink: Sink): number {
  return sink.delivery === 'at_most_once' ? AT_MOST_ONCE.first : FIRST;
}

export function pageSizeOf(stored: number | null, sink: Sink, declared: number): number {
  const most = sink.delivery === 'at_most_once' ? AT_MOST_ONCE.most : Infinity;
  return Math.min(stored ?? firstPage(sink), declared, most);
}

/** Large records make shorter pages, so that a page's memory follows its size. */
export function pageBytes(size: number): number {
  return Math.min(2 * 1024 * 1024, Math.max(256 * 1024, size * 512));
}

export interface Pace {
  /** Items that were handed to the sink, and those of them that it started. */
  offered: number;
  started: number;
  elapsedMs: number;
}

export interface Load extends Pace {
  /** Whether more is waiting. */
  more: boolean;
  /** How many ledger rows the round wrote. */
  ledgerRows: number;
  /** How many of the worker's drives have a backlog. They share the memory of two full pages. */
  backlogged: number;
}

export function nextPageSize(current: number, load: Load, sink: Sink, declared: number): number {
  const { offered, started, elapsedMs, more, backlogged } = load;
  const share = Math.max(FIRST, (2 * Math.max(declared, DEFAULT_PAGE_SIZE)) / Math.max(1, backlogged));
  const most =
    load.ledgerRows > Math.min(current, MOSTLY_FAILING) / 2 ? Math.min(share, MOSTLY_FAILING) : share;
  const bound = (size: number) => pageSizeOf(Math.max(1, Math.ceil(Math.min(size, most))), sink, declared);
  if (sink.batching === 'page' && elapsedMs > SLOW_MS) {
    return bound(Math.min(current, (offered * SLOW_MS) / 2 / elapsedMs));
  }
  const ranOutOfTime = sink.batching === 'item' && started < offered && elapsedMs > SLOW_MS / 5;
  if (ranOutOfTime) return bound(Math.min(current, Math.max(AT_MOST_ONCE.first, 2 * started)));
  if (!more) return bound(Math.min(current, Math.max(firstPage(sink), 2 * offered)));
  if (sink.batching === 'item' || elapsedMs < SLOW_MS / 8) return bound(current * 4);
  // A distant destination takes this long over any page, and one that has shrunk must still grow again.
  return bound(elapsedMs < SLOW_MS / 2 ? current * 2 : current);
}
