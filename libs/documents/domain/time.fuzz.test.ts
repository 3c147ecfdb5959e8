import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { mutated } from '../../../test/support/mutated.js';
import { isDuration, parseDuration } from './duration.js';
import { parseInstant } from './instant.js';

const UNITS = { ms: 1n, s: 1000n, m: 60_000n, h: 3_600_000n, d: 86_400_000n };
const pad = (number, length = 2) => String(number).padStart(length, '0');

it('reads a duration to the millisecond, and takes no text that is not one', async () => {
  const durations = fc
    .tuple(fc.nat(36_000), fc.option(fc.nat(999)), fc.constantFrom(...Object.keys(UNITS)))
    .map(([whole, part, unit]) => `${whole}${part === null ? '' : `.${pad(part, 3)}`}${unit}`);
  await fc.assert(
    fc.property(fc.oneof(durations, mutated(durations, '0.-+e mshd\n,٣')), (text) => {
      if (!isDuration(text)) {
        expect(text).not.toMatch(/^[1-9]\d{0,3}(\.\d{3})?(ms|[smhd])$/);
        return;
      }
      const unit = text.replaceAll(/[\d.]/g, '');
      const [whole, part = ''] = text.slice(0, -unit.length).split('.');
      const exact = Number(BigInt(whole + part.padEnd(3, '0')) * UNITS[unit]) / 1000;
      expect(Math.abs(parseDuration(text) - exact)).toBeLessThanOrEqual(0.5);
    }),
    { numRuns: 3000 },
  );
});

it('reads an instant as the calendar does, and refuses a day or a time that there is not', async () => {
  const limits = {
    year: 9999,
    month: 13,
    day: 32,
    hour: 25,
    minute: 61,
    second: 61,
    ms: 999,
    offset: 14 * 60,
  };
  const fields = fc.record(
    Object.fromEntries(Object.entries(limits).map(([name, most]) => [name, fc.nat(most)])),
  );
  await fc.assert(
    fc.property(
      fields,
      fc.constantFrom(1, -1),
      ({ year, month, day, hour, minute, second, ms, offset }, sign) => {
        const zone =
          offset === 0 ? 'Z' : `${sign > 0 ? '+' : '-'}${pad(Math.floor(offset / 60))}:${pad(offset % 60)}`;
        const text = `${pad(year, 4)}-${pad(month)}-${pad(day)}T${pad(hour)}:${pad(minute)}:${pad(second)}.${pad(ms, 3)}${zone}`;
        const date = new Date(new Date(0).setUTCFullYear(year, month - 1, day));
        const time = ((hour * 60 + minute) * 60 + second) * 1000 + ms;
        const exists = date.getUTCMonth() === month - 1 && minute < 60 && second < 60 && time <= 86_400_000;
        expect(parseInstant(text)).toBe(exists ? date.getTime() + time - sign * offset * 60_000 : NaN);
      },
    ),
    { numRuns: 3000 },
  );
});

it('reads a damaged instant as none, or as one in the year that it names', async () => {
  const instants = fc
    .date({ min: new Date(0), max: new Date(4e12), noInvalidDate: true })
    .map((date) => date.toISOString());
  await fc.assert(
    fc.property(mutated(instants, '0139:-+.TtZz '), (text) => {
      const at = parseInstant(text);
      if (!Number.isNaN(at))
        expect(Math.abs(at - Date.parse(text.slice(0, 10)))).toBeLessThan(2 * 86_400_000);
    }),
    { numRuns: 3000 },
  );
});
