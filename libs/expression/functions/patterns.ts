import { RE2JS, RE2JSException, type Matcher } from 're2js';
import { spend, spendText } from '../budget.js';
import { clip, Failure } from '../error.js';
import { ABSENT, Kind, optionalOf } from '../values.js';
import { converted, define, text } from './definition.js';

const MAX_PATTERN_LENGTH = 1000;

/** Pays for the worst case before compiling: a counted repeat copies what it repeats. */
function compilePattern(source: string): RE2JS {
  if (source.length > MAX_PATTERN_LENGTH) {
    throw new Failure(`The pattern is over ${MAX_PATTERN_LENGTH} characters long`, 'split it into several');
  }
  spend(2000 + source.length * 200);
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

/** RE2 runs each instruction at most once per character. */
function spendScan(regex: RE2JS, length: number): void {
  spend(10 + length * regex.programSize());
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
