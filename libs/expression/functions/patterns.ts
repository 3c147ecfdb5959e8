import { RE2JS, RE2JSException, type Matcher } from 're2js';
import { spend, spendText } from '../budget.js';
import { clip, Failure } from '../error.js';
import { ABSENT, Kind, optionalOf } from '../values.js';
import { converted, define, text } from './definition.js';

const MAX_PATTERN_LENGTH = 1000;

/** RE2 refuses counted repeats, nested ones multiplied, beyond this. */
const MAX_REPEAT = 1000;

/**
 * An upper bound, paid before compiling. Measured: 0.5 µs for each instruction that a counted repeat copies,
 * 70 µs for a Unicode class, and 2.5 ms to fold the case of a range that reaches far beyond ASCII.
 */
function compilePrice(source: string): number {
  let copies = 0;
  for (const repeat of source.matchAll(/(\)?)\{(?:\d+,)?(\d+),?\}/g)) {
    const count = Math.min(MAX_REPEAT, Number(repeat[2]));
    const ofGroup = Math.min((copies + repeat.index) * Math.max(1, count), repeat.index * MAX_REPEAT);
    copies = repeat[1] ? Math.max(copies, ofGroup) : copies + count;
  }
  const occurrences = (part: RegExp) => source.match(part)?.length ?? 0;
  const foldedRanges = /\(\?[a-zA-Z]*i/.test(source) ? occurrences(/-(?:\\x\{|\\u|[\u0500-\uffff])/g) : 0;
  return 1000 + source.length * 100 + copies * 25 + occurrences(/\\p/gi) * 4000 + foldedRanges * 125_000;
}

function compilePattern(source: string): RE2JS {
  if (source.length > MAX_PATTERN_LENGTH) {
    throw new Failure(`The pattern is over ${MAX_PATTERN_LENGTH} characters long`, 'split it into several');
  }
  spend(compilePrice(source));
  try {
    return RE2JS.compile(source);
  } catch (thrown) {
    if (!(thrown instanceof RE2JSException)) throw thrown;
    throw new Failure(
      `Invalid pattern (${clip(thrown.message)})`,
      'use RE2 syntax, which has no lookaround or backreference',
    );
  }
}

const pattern = converted(text, compilePattern);

/** RE2 runs each instruction at most once per character, and a one-pass pattern only ever follows one path. */
function spendScan(regex: RE2JS, length: number): void {
  spend(10 + length * (regex.re2().onepass ? 2 : regex.programSize()));
}

function* findAll(value: string, regex: RE2JS): Generator<Matcher> {
  const matcher = regex.matcher(value);
  for (let from = 0; ; from = matcher.end()) {
    spendScan(regex, value.length - from);
    if (!matcher.find()) return;
    yield matcher;
  }
}

/** The first group if the pattern has one, else the whole match. */
function captured(matcher: Matcher): string | undefined {
  return matcher.group(Math.min(1, matcher.groupCount())) ?? undefined;
}

/** `\1` to `\9` stand for groups, `\0` for the match and `\\` for a backslash. */
function expand(replacement: string, matcher: Matcher): string {
  spend(4 + replacement.length * 2);
  return replacement.replace(/\\([\d\\])/g, (_escape, name: string) => {
    if (name === '\\') return name;
    if (Number(name) > matcher.groupCount()) {
      throw new Failure(`The pattern has no group ${name}`, 'add the group, or change the replacement');
    }
    const group = matcher.group(Number(name)) ?? '';
    spendText(group.length);
    return group;
  });
}

function replace(value: string, regex: RE2JS, replacement: string): string {
  let result = '';
  let from = 0;
  for (const matcher of findAll(value, regex)) {
    result += value.slice(from, matcher.start()) + expand(replacement, matcher);
    from = matcher.end();
  }
  return result + value.slice(from);
}

export const PATTERNS = [
  define('matches', [text, pattern], Kind.bool, (value, regex) => {
    spendScan(regex, value.length);
    return regex.test(value);
  }),
  define('regex.extract extract', [text, pattern], Kind.optional, (value, regex) => {
    for (const matcher of findAll(value, regex)) return optionalOf(captured(matcher));
    return ABSENT;
  }),
  define('regex.extractAll extractAll', [text, pattern], Kind.list, (value, regex) =>
    Array.from(findAll(value, regex), captured).filter((found) => found !== undefined),
  ),
  define('regex.replace', [text, pattern, text], Kind.string, replace),
];
