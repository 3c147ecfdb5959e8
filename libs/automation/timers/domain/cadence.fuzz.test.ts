import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { mutated } from '../../../../test/support/mutated.js';
import { checkCadence, compileCadence } from './cadence.js';

const MINUTE = 60_000;

/** A field's text, with the values that it stands for. */
function field(least, most) {
  const all = Array.from({ length: most - least + 1 }, (_, n) => least + n);
  const value = fc.integer({ min: least, max: most });
  return fc.oneof(
    fc.constant(['*', all]),
    fc.uniqueArray(value, { minLength: 1, maxLength: 3 }).map((values) => [values.join(), values]),
    fc
      .tuple(value, value)
      .map((ends) => ends.sort((a, b) => a - b))
      .map(([a, b]) => [`${a}-${b}`, all.filter((n) => n >= a && n <= b)]),
    fc.integer({ min: 2, max: 6 }).map((step) => [`*/${step}`, all.filter((n) => (n - least) % step === 0)]),
  );
}

const fields = fc.tuple(field(0, 59), field(0, 23), field(1, 31), field(1, 12));
const patternOf = (list) => `${list.map(([text]) => text).join(' ')} *`;
const instants = fc.integer({ min: Date.UTC(2024, 0), max: Date.UTC(2030, 0) });

it('fires at the first minute that a walk through the calendar finds', async () => {
  await fc.assert(
    fc.property(fields, instants, (list, after) => {
      const cadence = { cron: patternOf(list), timezone: 'Asia/Kathmandu' };
      const [minutes, hours, days, months] = list.map(([, values]) => values);
      const offset = 345 * MINUTE;
      let wanted = Infinity;
      for (let day = 0; day < 3000 && wanted === Infinity; day++) {
        const date = new Date((Math.floor((after + offset) / 86_400_000) + day) * 86_400_000);
        if (!days.includes(date.getUTCDate()) || !months.includes(date.getUTCMonth() + 1)) continue;
        const times = hours.flatMap((hour) =>
          minutes.map((minute) => date.getTime() + (hour * 60 + minute) * MINUTE - offset),
        );
        wanted = Math.min(...times.filter((at) => at > after));
      }
      expect(checkCadence(cadence)).toHaveLength(wanted === Infinity ? 1 : 0);
      if (wanted < Infinity) expect(compileCadence(cadence)(after)).toBe(wanted);
    }),
    { numRuns: 300 },
  );
});

it('refuses a damaged pattern, or else always moves forward with it', async () => {
  const zones = fc.constantFrom('UTC', 'Europe/Berlin', 'Australia/Lord_Howe', 'Africa/Casablanca');
  await fc.assert(
    fc.property(
      mutated(fields.map(patternOf), '0123569*/-,?#LW+@ '),
      zones,
      instants,
      (cron, timezone, after) => {
        if (checkCadence({ cron, timezone }).length > 0) return;
        const next = compileCadence({ cron, timezone });
        const at = next(after);
        expect(at).toBeGreaterThan(after);
        expect(at).toBeLessThan(Infinity);
        expect(next(at - 1)).toBe(at);
        expect(next(at)).toBeGreaterThan(at);
      },
    ),
    { numRuns: 1000 },
  );
});
