import { Environment } from '@marcbachmann/cel-js';
import type { Duration as ParsedDuration } from '@marcbachmann/cel-js/evaluator';
import { splitNumber } from 'lossless-json';
import { spend } from '../budget.js';
import { Failure, quote } from '../error.js';
import { isFiniteNumeric, round } from '../numbers.js';
import { Duration, MILLISECOND, SECOND, Timestamp } from '../time.js';
import { Kind, type Numeric } from '../values.js';
import { converted, define, numeric, parameter, text } from './definition.js';

const DAY_MILLIS = 86_400_000;

const timestamp = parameter<Timestamp>(Kind.timestamp);
const duration = parameter<Duration>(Kind.duration);

function parseTimestamp(value: string): Timestamp {
  spend(40);
  return Timestamp.parse(value);
}

function fromSeconds(value: Numeric): Timestamp {
  spend(20);
  if (isFiniteNumeric(value)) {
    const { sign, digits, exponent } = splitNumber(String(round(value, 'nearest', 9)));
    if (exponent <= 30) return new Timestamp(BigInt(sign + digits.padEnd(exponent + 1 + 9, '0')));
  }
  throw new Failure('The number is not a count of seconds since 1970', 'check its unit');
}

const readDuration = new Environment().registerVariable('text', 'string').parse('duration(text)');

/** Checked first, since the reader in cel-js backtracks on long runs of digits and takes `s` for zero. */
const DURATION = /^[+-]?(?:(?:\d{1,20}(?:\.\d{0,20})?|\.\d{1,20})(?:h|ms|m|s|us|µs|ns)){1,8}$/;

function parseDuration(value: string): Duration {
  spend(40 + value.length * 10);
  if (!DURATION.test(value)) {
    throw new Failure(`${quote(value)} is not a duration`, 'use h, m, s, ms, us or ns, as in 1h30m');
  }
  const { seconds, nanos } = readDuration({ text: value }) as ParsedDuration;
  return new Duration(seconds * SECOND + BigInt(nanos));
}

/** How many milliseconds a zone's clocks are ahead of UTC at an instant. */
type Zone = (millis: number) => number;

const zone = converted(text, (name): Zone => {
  spend(150 + name.length);
  const at = (millis: number) => new Temporal.ZonedDateTime(BigInt(millis) * MILLISECOND, name);
  try {
    at(0);
  } catch {
    spend(5000);
    throw new Failure(`Unknown time zone ${quote(name)}`, 'use a name such as Europe/Paris, or +02:00');
  }
  return (millis) => {
    spend(150);
    return at(millis).offsetNanoseconds / 1e6;
  };
});

/** Each reads the UTC fields of a date that was shifted to the zone, so the host's zone plays no part. */
const FIELDS: Record<string, (date: Date) => number> = {
  getFullYear: (date) => date.getUTCFullYear(),
  getMonth: (date) => date.getUTCMonth(),
  getDate: (date) => date.getUTCDate(),
  getDayOfMonth: (date) => date.getUTCDate() - 1,
  getDayOfWeek: (date) => date.getUTCDay(),
  getDayOfYear: (date) => (date.getTime() - new Date(date).setUTCMonth(0, 1)) / DAY_MILLIS,
  getHours: (date) => date.getUTCHours(),
  getMinutes: (date) => date.getUTCMinutes(),
  getSeconds: (date) => date.getUTCSeconds(),
  getMilliseconds: (date) => date.getUTCMilliseconds(),
};

const UNITS = {
  getHours: 3600n * SECOND,
  getMinutes: 60n * SECOND,
  getSeconds: SECOND,
  getMilliseconds: MILLISECOND,
};

export const CALENDAR = [
  define('timestamp', [converted(text, parseTimestamp)], Kind.timestamp, (value) => value),
  define('timestamp', [converted(numeric, fromSeconds)], Kind.timestamp, (value) => value),
  define('timestamp', [timestamp], Kind.timestamp, (value) => value),
  define('duration', [converted(text, parseDuration)], Kind.duration, (value) => value),
  define('duration', [duration], Kind.duration, (value) => value),
  ...Object.entries(FIELDS).flatMap(([name, field]) => {
    const read = (value: Timestamp, offsetAt?: Zone) => {
      spend(12);
      const millis = Number(value.count(MILLISECOND));
      return BigInt(field(new Date(millis + (offsetAt?.(millis) ?? 0))));
    };
    return [define(name, [timestamp], Kind.number, read), define(name, [timestamp, zone], Kind.number, read)];
  }),
  ...Object.entries(UNITS).map(([name, unit]) =>
    define(name, [duration], Kind.number, ({ nanos }) => nanos / unit),
  ),
];
