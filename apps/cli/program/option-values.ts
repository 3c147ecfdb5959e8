/** Readers of options' values, as commander calls them: with the text, and what an earlier use of the option gave. */
import { InvalidArgumentError } from 'commander';
import { parseInstant } from '#documents/domain/instant';

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (/^\d+$/.test(text) && value >= min && value <= max) return value;
    throw new InvalidArgumentError(`Expected a whole number from ${min} to ${max}.`);
  };
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Commander would silently keep the last of several values. */
export function once(value: string, earlier?: string): string {
  if (earlier === undefined) return value;
  throw new InvalidArgumentError('This option can be given only once.');
}

export function oneOf(choices: string[], value: string): string {
  if (choices.includes(value)) return value;
  throw new InvalidArgumentError(`Expected one of ${choices.join(', ')}.`);
}

export function assignments(text: string, earlier = new Map<string, string>()): Map<string, string> {
  const split = text.indexOf('=');
  if (split < 1) throw new InvalidArgumentError('Expected key=value.');
  const key = text.slice(0, split);
  if (earlier.has(key)) throw new InvalidArgumentError('This key is given twice.');
  return earlier.set(key, text.slice(split + 1));
}

/** An instant must give its zone, so that it means the same on every host. */
export function instant(text: string, earlier?: string, alternatives = ''): string {
  if (!Number.isNaN(parseInstant(text))) return once(text, earlier);
  throw new InvalidArgumentError(`Expected ${alternatives}an instant such as 2026-03-01T00:00:00Z.`);
}
