import { Cron } from 'croner';

const DAY_MS = 86_400_000;

/**
 * The next firing after an instant, or null. Throws for a bad pattern or zone. Croner only matches wall-clock
 * times here, so that what happens at a clock change is Pawl's own promise.
 */
export function zonedCron(pattern: string, timeZone: string): (after: number) => number | null {
  const cron = new Cron(pattern, { utcOffset: 0 });
  const { timeZoneId } = new Temporal.ZonedDateTime(0n, timeZone);
  const zoned = (instant: number) =>
    Temporal.Instant.fromEpochMilliseconds(Math.floor(instant)).toZonedDateTimeISO(timeZoneId);
  const offsetAt = (instant: number) => zoned(instant).offsetNanoseconds / 1e6;
  const isFixed = pattern.startsWith('@') ? pattern !== '@hourly' : !/[*/?-]/.test(timeFields(pattern));

  /** The first instant in (from, to] that has another offset. */
  const changeWithin = (from: number, to: number): number | null => {
    const change = zoned(from).getTimeZoneTransition('next')?.epochMilliseconds ?? Infinity;
    return change <= to ? change : null;
  };
  const isRepeat = (instant: number, offset: number) => {
    const earlier = offsetAt(instant - DAY_MS);
    return earlier > offset && offsetAt(instant + offset - earlier) === earlier;
  };

  return (after) => {
    for (let from = after, since = after, offset = offsetAt(after); ;) {
      const wall = cron.nextRun(new Date(from + offset))?.getTime();
      if (wall === undefined) return null;
      const change = changeWithin(since, wall - offset);
      if (change === null) {
        from = wall - offset;
        if (!isFixed || !isRepeat(from, offset)) return from;
      } else {
        [from, since, offset] = [change - 1, change, offsetAt(change)];
        if (isFixed && wall < change + offset) return change;
      }
    }
  };
}

function timeFields(pattern: string): string {
  return pattern.split(/\s+/).slice(0, -3).join(' ');
}
