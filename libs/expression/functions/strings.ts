import { spend, spendText } from '../budget.js';
import { Failure } from '../error.js';
import { toText } from '../output.js';
import { Kind, type Value } from '../values.js';
import { checkRange, define, index, list, text } from './definition.js';

const SURROGATE = /[\ud800-\udfff]/;

/** CEL counts code points. Text without surrogates is its own sequence of them. */
function codePoints(value: string): string | string[] {
  if (!SURROGATE.test(value)) return value;
  spend(value.length * 2);
  return Array.from(value);
}

function substring(value: string, start: number, end?: number): string {
  const points = codePoints(value);
  checkRange(start, end ?? points.length, points.length);
  const part = points.slice(start, end);
  return typeof part === 'string' ? part : part.join('');
}

/** A native search may compare much of the needle at every position. */
function spendSearch(value: string, needle: string): void {
  spendText(value.length * (needle.length / 2));
}

function search(direction: 'indexOf' | 'lastIndexOf') {
  return (value: string, needle: string, from?: number): bigint => {
    spendSearch(value, needle);
    const found = value[direction](needle, from === undefined ? undefined : substring(value, 0, from).length);
    return BigInt(found < 0 ? -1 : codePoints(value.slice(0, found)).length);
  };
}

/** At most `limit` parts, the last of which holds the rest. A negative limit is none. */
function split(value: string, separator: string, limit = -1): string[] {
  if (limit === 0) return [];
  spendSearch(value, separator);
  const parts: string[] = [];
  let from = 0;
  while (parts.length + 1 !== limit) {
    const end = separator
      ? value.indexOf(separator, from)
      : from + (value.codePointAt(from)! > 0xffff ? 2 : 1);
    if (end < 0 || end >= value.length) break;
    spend(6);
    parts.push(value.slice(from, end));
    from = end + separator.length;
  }
  if (value || separator) parts.push(value.slice(from));
  return parts;
}

function join(parts: string[], separator: string): string {
  spendText(parts.reduce((length, part) => length + 8 + part.length + separator.length, 0));
  return parts.join(separator);
}

function joinValues(values: Value[], separator = ''): string {
  return join(values.map(toText), separator);
}

function replace(value: string, old: string, replacement: string, limit = -1): string {
  if (old) return join(split(value, old, limit < 0 ? -1 : limit + 1), replacement);
  const gaps = ['', ...split(value, ''), ''];
  const count = limit < 0 ? gaps.length : limit + 1;
  return join(gaps.slice(0, count), replacement) + gaps.slice(count).join('');
}

function repeat(value: string, count: number): string {
  if (count < 0) throw new Failure('Cannot repeat text a negative number of times', 'use max(0, …)');
  spendText(value.length * count);
  return value.repeat(count);
}

function padding(value: string, length: number, filler: string): string {
  const missing = length - codePoints(value).length;
  if (missing <= 0 || !filler) return '';
  return substring(repeat(filler, Math.ceil(missing / codePoints(filler).length)), 0, missing);
}

/** Unicode case mapping is many times slower than a copy. */
function changeCase(change: (value: string) => string, pattern?: RegExp) {
  return (value: string): string => {
    if (Buffer.byteLength(value) === value.length) return change(value);
    spend(value.length * (pattern ? 4 : 1));
    return pattern ? value.replace(pattern, change) : change(value);
  };
}

const padStart = (value: string, length: number, filler: string) => padding(value, length, filler) + value;
const padEnd = (value: string, length: number, filler: string) => value + padding(value, length, filler);

const lower = (value: string) => value.toLowerCase();
const upper = (value: string) => value.toUpperCase();

export const STRINGS = [
  define('size', [text], Kind.number, (value) => BigInt(codePoints(value).length)),
  define('contains', [text, text], Kind.bool, (value, needle) => {
    spendSearch(value, needle);
    return value.includes(needle);
  }),
  define('startsWith', [text, text], Kind.bool, (value, prefix) => value.startsWith(prefix)),
  define('endsWith', [text, text], Kind.bool, (value, suffix) => value.endsWith(suffix)),
  define('indexOf', [text, text], Kind.number, search('indexOf')),
  define('indexOf', [text, text, index], Kind.number, search('indexOf')),
  define('lastIndexOf', [text, text], Kind.number, search('lastIndexOf')),
  define('lastIndexOf', [text, text, index], Kind.number, search('lastIndexOf')),
  define('lower', [text], Kind.string, changeCase(lower)),
  define('upper', [text], Kind.string, changeCase(upper)),
  define('lowerAscii', [text], Kind.string, changeCase(lower, /[A-Z]+/g)),
  define('upperAscii', [text], Kind.string, changeCase(upper, /[a-z]+/g)),
  define('trim', [text], Kind.string, (value) => value.trim()),
  define('substring', [text, index], Kind.string, substring),
  define('substring', [text, index, index], Kind.string, substring),
  define('charAt', [text, index], Kind.string, (value, at) =>
    substring(value, at, Math.min(at + 1, codePoints(value).length)),
  ),
  define('split', [text, text], Kind.list, split),
  define('split', [text, text, index], Kind.list, split),
  define('join', [list], Kind.string, joinValues),
  define('join', [list, text], Kind.string, joinValues),
  define('replace', [text, text, text], Kind.string, replace),
  define('replace', [text, text, text, index], Kind.string, replace),
  define('reverse', [text], Kind.string, (value) => split(value, '').reverse().join('')),
  define('repeat', [text, index], Kind.string, repeat),
  define('padStart', [text, index, text], Kind.string, padStart),
  define('padEnd', [text, index, text], Kind.string, padEnd),
];
