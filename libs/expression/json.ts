import { isNumber } from 'lossless-json';

export type Json = null | boolean | number | string | ExactNumber | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

const PLACEHOLDER = '\u0001exact';
const QUOTED_PLACEHOLDER = JSON.stringify(PLACEHOLDER);

/** The numbers that the running `stringifyJson` has met, in the order of their placeholders. */
let setAside: string[] | undefined;

/** A JSON number that a double would not print back as it was written. */
export class ExactNumber {
  readonly text: string;

  /** Refuses anything but a JSON number, because the text is written into documents unquoted. */
  constructor(text: string) {
    if (!isNumber(text)) throw new SyntaxError(`${JSON.stringify(text.slice(0, 40))} is not a JSON number`);
    this.text = text;
  }

  toString(): string {
    return this.text;
  }

  /** A bare `JSON.stringify`, such as a logger's, gets the digits as a string and so loses none. */
  toJSON(): string {
    if (setAside === undefined) return this.text;
    setAside.push(this.text);
    return PLACEHOLDER;
  }
}

export function isJsonObject(value: unknown): value is JsonObject {
  return (
    typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber)
  );
}

/** An object's own member, so that a key such as `constructor` never reaches the prototype. */
export function memberOf(value: Json | undefined, key: string | number): Json | undefined {
  return isJsonObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** It goes no deeper than `levels`, so no value overflows the stack. */
export function isDeeper(value: Json, levels: number): boolean {
  if (!Array.isArray(value) && !isJsonObject(value)) return false;
  return levels === 0 || Object.values(value).some((member) => isDeeper(member, levels - 1));
}

/** Assignment that stores `__proto__` as an ordinary key, as `JSON.parse` does. */
export function setMember<T>(object: Record<string, T>, key: string, value: T): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
}

/**
 * The end of a number that may print differently: it has 16 or more characters, an exponent, a fraction that
 * ends in zero or starts with six, or is minus zero. Every other number survives a double. Looking back from
 * the end takes 0.2 µs for a 300-byte event, half the time of looking ahead from each colon and comma.
 */
const SUSPECT_END = /\d[ \t\n\r,\]}](?<=(?:[\d.]{16}|[eE][+-]?\d+|\.\d*0|0\.0{6}\d+|-0)[^])/g;

const NUMBER_CHARACTERS = '0123456789.eE+-';

/** `JSON.parse`, except that a number which would not print back as written becomes an ExactNumber. */
export function parseJson(text: string): Json {
  const marked = markExactNumbers(text);
  if (marked === undefined) {
    const value = JSON.parse(text) as Json;
    return typeof value === 'number' ? numberFromText(text.trim()) : value;
  }
  let value: Json;
  try {
    value = JSON.parse(marked) as Json;
  } catch {
    // The original is malformed too, and its error has the positions that the caller knows.
    return JSON.parse(text) as Json;
  }
  return restoreExactNumbers(value);
}

/** The Json for the text of a JSON number: a double if that prints the same, else an ExactNumber. */
export function numberFromText(text: string): number | ExactNumber {
  const double = Number(text);
  return Number.isFinite(double) && String(double) === text ? double : new ExactNumber(text);
}

/**
 * Rewrites each inexact number as `[1e999,"<text>"]`, so that the native parser decides everything else on
 * both paths (2 µs for an event, against 3 in lossless-json's parser). No document can forge the mark: an
 * infinite number of its own is inexact, and is rewritten.
 */
function markExactNumbers(text: string): string | undefined {
  let marked = '';
  let copied = 0;
  let outside = 0;
  SUSPECT_END.lastIndex = 0;
  while (SUSPECT_END.test(text)) {
    const end = SUSPECT_END.lastIndex - 1;
    let start = end;
    while (start > 0 && NUMBER_CHARACTERS.includes(text[start - 1]!)) start--;
    const token = text.slice(start, end);
    if (String(Number(token)) === token || !isNumber(token)) continue;
    while (outside < end) outside = skipString(text, outside, end);
    if (outside > end) {
      SUSPECT_END.lastIndex = outside;
      continue;
    }
    marked += `${text.slice(copied, start)}[1e999,"${token}"]`;
    copied = end;
  }
  return copied === 0 ? undefined : marked + text.slice(copied);
}

/** The position after the next string that opens before `limit`, or `limit` if none does. */
function skipString(text: string, from: number, limit: number): number {
  let quote = from;
  while (text.charCodeAt(quote) !== 0x22) if (++quote >= limit) return limit;
  for (;;) {
    quote = text.indexOf('"', quote + 1);
    if (quote < 0) return text.length;
    let backslashes = 0;
    while (text.charCodeAt(quote - 1 - backslashes) === 0x5c) backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
}

function restoreExactNumbers(value: Json): Json {
  if (Array.isArray(value)) {
    if (value[0] === Infinity) return new ExactNumber(value[1] as string);
    for (let index = 0; index < value.length; index++) {
      const element = value[index]!;
      if (typeof element === 'object') value[index] = restoreExactNumbers(element);
    }
  } else if (isJsonObject(value)) {
    for (const key in value) {
      const member = value[key]!;
      if (typeof member !== 'object') continue;
      const restored = restoreExactNumbers(member);
      if (restored !== member) setMember(value, key, restored);
    }
  }
  return value;
}

/** The inverse of `parseJson`, on one line. A value with no JSON form, such as `undefined`, gives `null`. */
export function stringifyJson(value: unknown): string {
  const outer = setAside;
  const numbers: string[] = (setAside = []);
  let text: string | undefined;
  try {
    text = JSON.stringify(value);
  } finally {
    setAside = outer;
  }
  if (numbers.length === 0) return text ?? 'null';

  const pieces = text.split(QUOTED_PLACEHOLDER);
  const dataHoldsPlaceholder = pieces.length !== numbers.length + 1;
  if (dataHoldsPlaceholder) return write(value, '', Object.keys) ?? 'null';
  return numbers.reduce((joined, number, index) => joined + number + pieces[index + 1]!, pieces[0]!);
}

/** `stringifyJson` with keys sorted by UTF-16 code unit, for comparing and hashing. */
export function canonicalJson(value: unknown): string {
  return write(value, '', (object) => Object.keys(object).sort()) ?? 'null';
}

function write(given: unknown, key: string, keysOf: (object: object) => string[]): string | undefined {
  const value = hasToJson(given) && !(given instanceof ExactNumber) ? given.toJSON(key) : given;
  if (value instanceof ExactNumber) return value.text;
  if (Array.isArray(value)) {
    return `[${Array.from(value, (element, index) => write(element, `${index}`, keysOf) ?? 'null').join(',')}]`;
  }
  if (!isJsonObject(value)) return JSON.stringify(value);
  let members = '';
  for (const name of keysOf(value)) {
    const member = write(value[name], name, keysOf);
    if (member !== undefined) members += `${members && ','}${JSON.stringify(name)}:${member}`;
  }
  return `{${members}}`;
}

function hasToJson(value: unknown): value is { toJSON(key: string): unknown } {
  return (
    typeof value === 'object' && value !== null && 'toJSON' in value && typeof value.toJSON === 'function'
  );
}

/** Plain doubles in place of ExactNumbers. Parts that hold none are shared, not copied. */
export function approximate(value: Json): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof ExactNumber) return Number(value.text);
  if (Array.isArray(value)) {
    let copy: unknown[] | undefined;
    for (let index = 0; index < value.length; index++) {
      const element = approximate(value[index]!);
      if (element !== value[index]) (copy ??= [...value])[index] = element;
    }
    return copy ?? value;
  }
  let copy: Record<string, unknown> | undefined;
  for (const key in value) {
    const member = value[key]!;
    if (typeof member !== 'object') continue;
    const plain = approximate(member);
    if (plain !== member) setMember((copy ??= { ...value }), key, plain);
  }
  return copy ?? value;
}
