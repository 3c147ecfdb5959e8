import { Cron } from 'croner';

const DAY_MS = 86_400_000;
const OFFSET = /GMT(?:([+-])(\d\d):(\d\d)(?::(\d\d))?)?$/;

/**
 * The next firing after an instant, or null. Throws for a bad pattern or zone. Croner only matches wall-clock
 * times here, so that what happens at a clock change is Pawl's own promise.
 */
export function zonedCron(pattern: string, timeZone: string): (after: number) => number | null {
  const cron = new Cron(pattern, { utcOffset: 0 });
  const offsetAt = offsetsOf(timeZone);
  const isFixed = pattern.startsWith('@') ? pattern !== '@hourly' : !/[*/?-]/.test(timeFields(pattern));

  /** The first second in (from, to] that has another offset. */
  const changeWithin = (from: number, to: number, offset: number): number | null => {
    for (let low = from; low < to; low += 7 * DAY_MS) {
      let high = Math.min(to, low + 7 * DAY_MS);
      if (offsetAt(high) === offset) continue;
      while (high - low > 1) {
        const middle = Math.floor((low + high) / 2);
        if (offsetAt(middle) === offset) low = middle;
        else high = middle;
      }
      return high;
    }
    return null;
  };
  const isRepeat = (instant: number, offset: number) => {
    const earlier = offsetAt(instant - DAY_MS);
    return earlier > offset && offsetAt(instant + offset - earlier) === earlier;
  };

  return (after) => {
    for (let from = after, offset = offsetAt(after); ;) {
      const wall = cron.nextRun(new Date(from + offset))?.getTime();
      if (wall === undefined) return null;
      const change = changeWithin(from, wall - offset, offset);
      if (change === null) {
        from = wall - offset;
        if (!isFixed || !isRepeat(from, offset)) return from;
      } else {
        [from, offset] = [change - 1, offsetAt(change)];
        if (isFixed && wall < change + offset) return change;
      }
    }
  };
}

function timeFields(pattern: string): string {
  return pattern.split(/\s+/).slice(0, -3).join(' ');
}

function offsetsOf(timeZone: string): (instant: number) => number {
  const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  return (instant) => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(format.format(instant))!;
    return (sign === '-' ? -1000 : 1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
  };
}
