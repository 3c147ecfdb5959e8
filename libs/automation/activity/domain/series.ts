import type { ActivityPoint, ActivityWindow } from '#client/watch-answers';

/** Periods, in seconds. Each sample is added to one of each length. */
export const FINE = 10;
const COARSE = 300;

export interface Span {
  period: number;
  count: number;
}

export const WINDOWS: Record<ActivityWindow, Span> = {
  '15m': { period: FINE, count: 90 },
  '1h': { period: FINE, count: 360 },
  '24h': { period: COARSE, count: 288 },
};

export const SPARKLINE: Span = { period: FINE, count: 30 };

/** The longest spans of each period, which is all that is kept. */
export const KEPT = [WINDOWS['1h'], WINDOWS['24h']];

/** Time for a sample to be written, so that the newest period does not read as idle meanwhile. */
const SETTLING_MS = 2000;

/** A span placed in time, in epoch seconds. Its last period may be cut short by `sampled`. */
export interface Frame extends Span {
  first: number;
  sampled: number;
}

export interface Period {
  ends: number;
  delivered: number;
  lagBefore: number | null;
  lag: number | null;
}

export const endOf = (second: number, period: number) => Math.ceil(second / period) * period;

export function frameOf({ period, count }: Span, nowMs: number): Frame {
  const sampled = Math.floor((nowMs - SETTLING_MS) / 1000 / FINE) * FINE;
  return { period, count, sampled, first: endOf(sampled, period) - (count - 1) * period };
}

/** Fills in the periods that have no row: nothing was delivered, and the lag was what the next row started from. */
export function pointsOf(frame: Frame, rows: readonly Period[], lagNow: number | null): ActivityPoint[] {
  const { first, period, count, sampled } = frame;
  const byEnd = new Map(rows.map((row) => [row.ends, row]));
  const points: ActivityPoint[] = [];
  let lag = lagNow;
  for (let ends = first + count * period; ends >= first; ends -= period) {
    const row = byEnd.get(ends);
    const until = Math.min(ends, sampled);
    const seconds = until - (ends - period);
    if (seconds > 0) {
      const rate = Number(((row?.delivered ?? 0) / seconds).toFixed(3));
      points.push({ at: new Date(until * 1000).toISOString(), rate, lag: row ? row.lag : lag });
    }
    if (row) lag = row.lagBefore;
  }
  return points.reverse();
}
