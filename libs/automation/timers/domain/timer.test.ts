import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { checkCadence, compileCadence, nextFirings } from './cadence.js';
import { Timer } from './timer.js';

const firings = (cron, timezone, after, count) =>
  nextFirings([{ name: 's', cron, timezone }], Date.parse(after), count).map(({ due_at }) =>
    due_at.slice(5, 16),
  );

describe('cron', () => {
  it('fires a skipped time once, right after the gap, and a repeated one once', () => {
    expect(firings('30 2 * * *', 'Europe/Berlin', '2027-03-27T00:00Z', 3)).toEqual([
      '03-27T01:30',
      '03-28T01:00',
      '03-29T00:30',
    ]);
    expect(firings('30 2 * * *', 'Europe/Berlin', '2027-10-30T00:00Z', 3)).toEqual([
      '10-30T00:30',
      '10-31T00:30',
      '11-01T01:30',
    ]);
    expect(firings('30 2 * * *', 'Europe/Berlin', '2027-10-31T01:10Z', 1)).toEqual(['11-01T01:30']);
    expect(firings('15 2 * * *', 'Australia/Lord_Howe', '2027-10-02T00:00Z', 2)).toEqual([
      '10-02T15:30',
      '10-03T15:15',
    ]);
    expect(firings('@daily', 'America/Santiago', '2027-09-04T12:00Z', 2)).toEqual([
      '09-05T04:00',
      '09-06T03:00',
    ]);
  });

  it('follows the clock when it recurs within the day', () => {
    expect(firings('30 * * * *', 'Europe/Berlin', '2027-10-30T23:00Z', 4)).toEqual([
      '10-30T23:30',
      '10-31T00:30',
      '10-31T01:30',
      '10-31T02:30',
    ]);
    expect(firings('*/30 2 * * *', 'Europe/Berlin', '2027-03-27T02:00Z', 1)).toEqual(['03-29T00:00']);
    expect(firings('*/30 2 31 10 *', 'Europe/Berlin', '2027-10-01T00:00Z', 5)).toEqual([
      '10-31T00:00',
      '10-31T00:30',
      '10-31T01:00',
      '10-31T01:30',
      '10-31T01:00',
    ]);
  });

  it('fires a daily time exactly once on each local day, in any zone', async () => {
    const zones = fc.constantFrom(
      'Europe/Berlin',
      'America/New_York',
      'Australia/Lord_Howe',
      'Pacific/Chatham',
      'Africa/Cairo',
      'UTC',
    );
    await fc.assert(
      fc.property(zones, fc.nat(22), fc.nat(59), (timezone, hour, minute) => {
        const dayOf = new Intl.DateTimeFormat('en-CA', { timeZone: timezone });
        const all = nextFirings(
          [{ name: 's', cron: `${minute} ${hour} * * *`, timezone }],
          Date.parse('2027-01-01'),
          366,
        );
        const days = all.map(({ due_at }) => Date.parse(dayOf.format(new Date(due_at))) / 86_400_000);
        expect(days).toEqual(days.map((_, index) => days[0] + index));
      }),
      { numRuns: 25 },
    );
  });

  it.each([
    [{ cron: '30 2 * *' }, 'five fields'],
    [{ cron: '61 2 * * *' }, 'minute'],
    [{ cron: '0 0 30 2 *' }, 'matches no date'],
    [{ cron: '0 0 * * *', timezone: 'Europe/Berln' }, 'did you mean "Europe/Berlin"'],
    [{ once: '2027-02-30T00:00:00Z' }, 'with its offset'],
    [{ once: '2027-02-03T00:00:00' }, 'with its offset'],
    [{ interval: '1s', ticker: '1s' }, 'exactly one'],
  ])('refuses %j', (cadence, cause) => {
    expect(checkCadence(cadence)[0].message).toContain(cause);
  });
});

/** Pulls as a drive does: at each of the instants, until the timer asks for a rest. */
async function fired(schedule, instants, firingTakes = 0) {
  let [now, cursor] = [0, { after: 0, pending: [] }];
  const timer = new Timer({ name: 's', ...schedule }, () => now);
  const due = [];
  for (now of instants) {
    for (let page = null; !page || page.more || page.againInMs <= 0;) {
      page = await timer.pull({ cursor, limit: 7 });
      cursor = JSON.parse(JSON.stringify(page.cursor));
      due.push(...page.items.map((item) => Date.parse(item.load().payload.due_at)));
      if (page.items.length > 0) now += firingTakes;
    }
  }
  return due;
}

describe('a timer', () => {
  it('counts an interval from the end of the firing, and keeps a ticker on its grid', async () => {
    expect(await fired({ interval: '1s' }, [1000, 2000, 2300], 300)).toEqual([1000, 2300]);
    expect(await fired({ ticker: '1s' }, [1000, 2000, 2300], 300)).toEqual([1000, 2000]);
  });

  it.each([
    ['latest', [60_000, 300_000, 360_000]],
    ['all', [60_000, 120_000, 180_000, 240_000, 300_000, 360_000]],
    ['none', [60_000, 360_000]],
  ])('catches up with %s', async (catch_up, expected) => {
    expect(await fired({ ticker: '1m', catch_up }, [60_010, 330_000, 360_020])).toEqual(expected);
  });

  it('finds the latest of a year of missed seconds without walking through them', async () => {
    expect(await fired({ cron: '* * * * * *' }, [31_536_000_500])).toEqual([31_536_000_000]);
  });

  it('names apart the occurrences of two schedules at one instant', async () => {
    const cursor = { after: 1000, pending: [{ at: 1000, change: '1000' }] };
    const changeOf = async (name) =>
      (await new Timer({ name, ticker: '1s' }, () => 1000).pull({ cursor, limit: 1 })).items[0].change;
    expect(await changeOf('a')).not.toBe(await changeOf('b'));
  });

  it('fires once, once', async () => {
    expect(await fired({ once: '1970-01-01T00:00:05Z' }, [1000, 9000, 99_000])).toEqual([5000]);
  });

  it('loses and doubles no occurrence with catch_up all, whenever it is pulled', async () => {
    const instants = fc
      .array(fc.nat(3_000_000), { minLength: 1 })
      .map((list) => list.toSorted((a, b) => a - b));
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom({ ticker: '2s' }, { cron: '*/7 * * * *' }),
        instants,
        async (cadence, times) => {
          const [next, expected] = [compileCadence(cadence), []];
          for (let at = next(0); at <= times.at(-1); at = next(at)) expected.push(at);
          expect(await fired({ ...cadence, catch_up: 'all' }, times)).toEqual(expected);
        },
      ),
      { numRuns: 40 },
    );
  });
});
