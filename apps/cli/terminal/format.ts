import { inert } from './inert.js';

/** Not `toLocaleString`, whose 15 µs would be most of the time of a long table. */
export function count(value: number): string {
  return String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
}

export function duration(ms: number): string {
  const seconds = ms / 1000;
  if (seconds < 1) return `${Math.round(ms)}ms`;
  if (seconds < 10) return `${seconds.toFixed(1)}s`;
  if (seconds < 120) return `${Math.round(seconds)}s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)}m`;
  if (seconds < 172_800) return `${Math.round(seconds / 3600)}h`;
  return `${Math.round(seconds / 86_400)}d`;
}

export function due(instant: string, now: number): string {
  const wait = Date.parse(instant) - now;
  return wait > 0 ? `in ${duration(wait)}` : 'now';
}

export function ago(instant: string, now: number): string {
  return `${duration(Math.max(0, now - Date.parse(instant)))} ago`;
}

export function clip(text: string, width: number): string {
  return text.length <= width ? text : `${text.slice(0, Math.max(0, width - 1)).replace(/\p{Cs}$/u, '')}…`;
}

/** An option for a command that the reader may paste into a shell, whatever its value holds. */
export function shellOption(name: string, value: string): string {
  if (value.length > 200 || inert(value) !== value) return `${name} <${name.replace(/^-+/, '')}>`;
  return `${name} ${/^[\w.:@/+-]+$/.test(value) ? value : `'${value.replaceAll("'", `'\\''`)}'`}`;
}
