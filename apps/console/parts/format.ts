import { isJsonObject, type Json, stringifyJson } from 'pawl/client';

const WHOLE = new Intl.NumberFormat('en');
const SHORT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const SMALL = new Intl.NumberFormat('en', { maximumFractionDigits: 2 });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' });
const RELATIVE = new Intl.RelativeTimeFormat('en', { style: 'narrow' });
const UNITS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
  ['second', 1],
] as const;

export const whole = (value: number) => WHOLE.format(value);
export const short = (value: number) => (value < 1 ? SMALL : SHORT).format(value);
export const several = (count: number, noun: string) => `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;
export const moment = (instant: string | number) => MOMENT.format(new Date(instant));

/** `set_execution_identity` as "Set execution identity". */
export const titled = (name: string) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ');

export function relative(instant: string, now: number): string {
  const seconds = (Date.parse(instant) - now) / 1000;
  const found = UNITS.find(([, size]) => Math.abs(seconds) >= size);
  return found ? RELATIVE.format(Math.trunc(seconds / found[1]), found[0]) : 'now';
}

export function elapsed(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 60_000) return `${SHORT.format(ms / 1000)} s`;
  const place = UNITS.findIndex(([, size]) => ms / 1000 >= size);
  const [[large, size], [small, part]] = [UNITS[place]!, UNITS[place + 1]!];
  return `${Math.floor(ms / 1000 / size)}${large[0]} ${Math.floor(((ms / 1000) % size) / part)}${small[0]}`;
}

/** Indented JSON, with every number as it was written. */
export function pretty(value: Json, indent = ''): string {
  const inner = `${indent}  `;
  const block = (open: string, lines: string[], close: string) =>
    lines.length === 0 ? open + close : `${open}\n${inner}${lines.join(`,\n${inner}`)}\n${indent}${close}`;
  if (Array.isArray(value))
    return block(
      '[',
      value.map((each) => pretty(each, inner)),
      ']',
    );
  if (!isJsonObject(value)) return stringifyJson(value);
  return block(
    '{',
    Object.entries(value).map(([key, each]) => `${JSON.stringify(key)}: ${pretty(each, inner)}`),
    '}',
  );
}

/** The start of a value on one line, with text left bare. */
export const brief = (value: Json | undefined) =>
  (typeof value === 'string' ? value : stringifyJson(value)).slice(0, 300);
