import { Failure, quote } from './error.js';

export const MILLISECOND = 1_000_000n;
export const SECOND = 1_000_000_000n;

const FIRST_INSTANT = -62_135_596_800n * SECOND;
const LAST_INSTANT = 253_402_300_800n * SECOND - 1n;
const LONGEST_DURATION = 315_576_000_000n * SECOND;

/** A date, or a date and time as RFC 3339 or Postgres writes it. */
const TIMESTAMP =
  /^(\d{4}-\d\d-\d\d)(?:[Tt ](\d\d:\d\d:\d\d)(?:\.(\d{1,9})\d*)?(?:[Zz]|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?)?$/;

/** Nanoseconds since 1970. cel-js uses `Date`, which drops microseconds and parses in the host's zone. */
export class Timestamp {
  constructor(readonly nanos: bigint) {
    if (nanos < FIRST_INSTANT || nanos > LAST_INSTANT) {
      throw new Failure(
        'The timestamp is outside the years 1 to 9999',
        'check the unit: numbers are seconds',
      );
    }
  }

  /** Text without an offset is UTC. */
  static parse(text: string): Timestamp {
    const [, date, time = '00:00:00', fraction = '', sign, hours = 0, minutes = 0] =
      TIMESTAMP.exec(text) ?? [];
    const millis = date === undefined ? NaN : Date.parse(`${date}T${time}Z`);
    // Date.parse carries 30 February into March.
    if (new Date(millis).getUTCDate() !== Number(date?.slice(8))) {
      throw new Failure(`${quote(text)} is not a timestamp`, 'use RFC 3339, as in 2024-05-01T12:00:00Z');
    }
    const offset = (Number(hours) * 60 + Number(minutes)) * (sign === '-' ? -60_000 : 60_000);
    return new Timestamp(BigInt(millis - offset) * MILLISECOND + BigInt(fraction.padEnd(9, '0')));
  }

  /** Whole units since 1970, rounded towards the past. */
  count(unit: bigint): bigint {
    return this.nanos / unit - (this.nanos % unit < 0n ? 1n : 0n);
  }

  /** RFC 3339 in UTC, with 0, 3, 6 or 9 digits of fraction. */
  toString(): string {
    const seconds = this.count(SECOND);
    const fraction = fractionText(this.nanos - seconds * SECOND).replace(/(?:000)+$/, '');
    return `${new Date(Number(seconds) * 1000).toISOString().slice(0, 19)}${fraction && '.'}${fraction}Z`;
  }
}

export class Duration {
  constructor(readonly nanos: bigint) {
    if (nanos < -LONGEST_DURATION || nanos > LONGEST_DURATION) {
      throw new Failure('The duration is longer than 10,000 years', 'use a shorter one');
    }
  }

  /** Seconds, as in `90s` or `-1.5s`. */
  toString(): string {
    const length = this.nanos < 0n ? -this.nanos : this.nanos;
    const fraction = fractionText(length % SECOND).replace(/0+$/, '');
    return `${this.nanos < 0n ? '-' : ''}${length / SECOND}${fraction && '.'}${fraction}s`;
  }
}

function fractionText(nanos: bigint): string {
  return String(nanos).padStart(9, '0');
}
