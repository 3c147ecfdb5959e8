import { compareNumber, isNumber } from 'lossless-json';
import { parseDuration } from '#documents/domain/duration';
import { ExactNumber, type Json } from '#expression/json';
import { MILLISECOND, Timestamp } from '#expression/time';

/** How far a listing has come: a number or a timestamp, in the API's own spelling. */
export interface Mark {
  text: string;
  /** Null for a number. */
  nanos: bigint | null;
}

/** Covers changes that an API shows a little after the time that it gives them. */
const DEFAULT_OVERLAP_MS = 300_000;
const LONGEST_MARK = 64;
/** From 2001 on, time since 1970 is at least this in seconds. Smaller numbers are taken for counters. */
const LEAST_EPOCH = 1e9;

/** Null for a value whose order cannot be known. */
export function markOf(value: Json | undefined): Mark | null {
  if (typeof value !== 'string' && typeof value !== 'number' && !(value instanceof ExactNumber)) return null;
  const text = String(value);
  if (text.length > LONGEST_MARK) return null;
  if (isNumber(text)) return Number.isFinite(Number(text)) ? { text, nanos: null } : null;
  try {
    return { text, nanos: Timestamp.parse(text).nanos };
  } catch {
    return null;
  }
}

/** The first one wins a tie, and against a mark of the other kind. */
export function later(first: Mark | null, second: Mark | null): Mark | null {
  if (!first || !second) return first ?? second;
  if (first.nanos !== null && second.nanos !== null) return second.nanos > first.nanos ? second : first;
  return first.nanos === second.nanos && compareNumber(second.text, first.text) > 0 ? second : first;
}

/** One record that is dated in the future must not hide every change until then. A numeric `overlap` shows a counter. */
export function notAfter(mark: Mark, now: number, overlap: string | number | undefined): Mark {
  if (mark.nanos === null) {
    const value = Number(mark.text);
    const present = BigInt(Math.floor(now / 1000)) * BigInt(unitsPerSecond(value));
    return typeof overlap !== 'number' && value > present ? { text: String(present), nanos: null } : mark;
  }
  const aheadMs = Number(mark.nanos / MILLISECOND) - now;
  return aheadMs > 0 ? earlier(mark, aheadMs) : mark;
}

/** Seconds, milliseconds, microseconds and nanoseconds since 1970 lie a factor of 1,000 apart. */
const unitsPerSecond = (value: number) => [1, 1e3, 1e6].find((unit) => value < unit * 1e11) ?? 1e9;

/** Unlike other durations, an overlap may be none. */
export const NO_OVERLAP = /^0(?:ms|[smhd])?$/;

/** `overlap` is a duration, or a number in the mark's own unit, which for a timestamp is seconds. */
export function withOverlap(mark: Mark, overlap: string | number | undefined): Mark {
  if (NO_OVERLAP.test(String(overlap))) return mark;
  const ms =
    typeof overlap === 'string' ? parseDuration(overlap) : (overlap ?? DEFAULT_OVERLAP_MS / 1000) * 1000;
  if (mark.nanos !== null) return earlier(mark, ms);
  const value = Number(mark.text);
  if (overlap === undefined && value < LEAST_EPOCH) return mark;
  const amount = typeof overlap === 'number' ? overlap : (ms / 1000) * unitsPerSecond(value);
  const whole = BigInt(/^-?\d+$/.test(mark.text) ? mark.text : Math.floor(value));
  const lowered = whole - BigInt(Math.ceil(amount));
  return { text: String(lowered < 0n && whole >= 0n ? 0n : lowered), nanos: null };
}

/** Moves the date and the time of day, and keeps the separator, fraction and offset that the API wrote. */
function earlier(mark: Mark, ms: number): Mark {
  const { text } = mark;
  const clock = Date.parse(`${text.slice(0, 10)}T${text.slice(11, 19) || '00:00:00'}Z`);
  const moved = new Date(clock - Math.ceil(ms / 1000) * 1000).toISOString();
  return (
    markOf(moved.slice(0, 10) + (text.length > 10 ? text[10]! + moved.slice(11, 19) + text.slice(19) : '')) ??
    mark
  );
}
