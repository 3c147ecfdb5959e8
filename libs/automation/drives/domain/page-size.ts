import type { SinkPort } from '#plugin/sink';

type Sink = Pick<SinkPort, 'batching' | 'delivery'>;

/** A write that takes longer than this makes the next page smaller, so that a crash repeats little. */
const SLOW_MS = 2000;
const FIRST_BY_ITEM = 256;
/** All the intents of a page become uncertain if the sink host dies, so such pages stay small. */
const AT_MOST_ONCE = { first: 16, most: 128 };

export function largestPage(sink: Sink, declared: number): number {
  return sink.delivery === 'at_most_once' ? Math.min(declared, AT_MOST_ONCE.most) : declared;
}

export function pageSizeOf(stored: number | null, sink: Sink, declared: number): number {
  const first =
    sink.delivery === 'at_most_once'
      ? AT_MOST_ONCE.first
      : sink.batching === 'item'
        ? FIRST_BY_ITEM
        : declared;
  return Math.min(stored ?? first, largestPage(sink, declared));
}

export interface Pace {
  /** Items that were handed to the sink, and those of them that it started. */
  offered: number;
  started: number;
  elapsedMs: number;
}

export function nextPageSize(
  current: number,
  { offered, started, elapsedMs }: Pace,
  sink: Sink,
  declared: number,
) {
  const bound = (size: number) => Math.max(1, Math.min(largestPage(sink, declared), Math.ceil(size)));
  if (sink.batching === 'page' && elapsedMs > SLOW_MS)
    return bound(Math.min(current, (offered * SLOW_MS) / 2 / elapsedMs));
  const ranOutOfTime = sink.batching === 'item' && started < offered && elapsedMs > SLOW_MS / 5;
  if (ranOutOfTime) return bound(Math.min(current, Math.max(AT_MOST_ONCE.first, 2 * started)));
  const hasRoom = sink.batching === 'item' || elapsedMs < SLOW_MS / 4;
  return hasRoom && started >= current / 2 ? bound(current * 2) : current;
}
