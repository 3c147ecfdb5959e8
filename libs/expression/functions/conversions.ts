import { isUtf8 } from 'node:buffer';
import { spend } from '../budget.js';
import { clip, Failure, quote } from '../error.js';
import { MAX_INT, MAX_UINT, MIN_INT, round, toDouble, toInteger, widen } from '../numbers.js';
import { toText } from '../output.js';
import { SECOND, type Timestamp } from '../time.js';
import { ANY_KIND, isNumeric, Kind, nameKindOf, TypeName, type Numeric, type Value } from '../values.js';
import { any, bytes, define, numeric, parameter, text } from './definition.js';

const INTEGER = /^[+-]?\d{1,40}$/;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
const INFINITY = /^[+-]?inf(?:inity)?$/i;
const TRUE = /^(?:1|t|true|True|TRUE)$/;
const FALSE = /^(?:0|f|false|False|FALSE)$/;

function integerWithin(least: bigint, greatest: bigint) {
  return (value: Numeric | string): Numeric => {
    if (typeof value === 'string' && !INTEGER.test(value)) {
      throw new Failure(`${quote(value)} is not a whole number`, 'test it with matches(…), or use double(…)');
    }
    spend(4);
    const whole = typeof value === 'string' ? BigInt(value) : toInteger(round(value, 'trunc'));
    if (whole !== undefined && whole >= least && whole <= greatest) return widen(whole);
    throw new Failure(
      `${clip(String(value), 40)} is not within ${least} to ${greatest}`,
      'leave it as it is',
    );
  };
}

function parseDouble(value: string): number {
  spend(8 + value.length);
  if (DECIMAL.test(value)) return Number(value);
  if (INFINITY.test(value)) return value.startsWith('-') ? -Infinity : Infinity;
  if (value.toLowerCase() === 'nan') return NaN;
  throw new Failure(`${quote(value)} is not a number`, 'test it with matches(…) first');
}

function parseBool(value: string): boolean {
  if (TRUE.test(value) || FALSE.test(value)) return TRUE.test(value);
  throw new Failure(`${quote(value)} is neither true nor false`, "compare it instead, as in x == 'yes'");
}

function decodeText(value: Uint8Array): string {
  spend(20 + (value.length >> 1));
  if (isUtf8(value)) return Buffer.from(value).toString();
  throw new Failure('The bytes are not UTF-8 text', 'use base64.encode(…) or hex(…)');
}

function typeOf(value: Value): TypeName {
  if (isNumeric(value)) return TypeName.of(typeof value === 'bigint' ? 'int' : 'double');
  return TypeName.of(value === null ? 'null_type' : nameKindOf(value));
}

const numberOrText = parameter<Numeric | string>(Kind.number | Kind.string);
const printable = parameter<Value>(
  Kind.bool | Kind.number | Kind.string | Kind.timestamp | Kind.duration | Kind.type,
);

export const CONVERSIONS = [
  define('dyn', [any], ANY_KIND, (value) => value),
  define('type', [any], Kind.type, typeOf),
  define('int', [numberOrText], Kind.number, integerWithin(MIN_INT, MAX_INT)),
  define('int', [parameter<Timestamp>(Kind.timestamp)], Kind.number, (value) => value.count(SECOND)),
  define('uint', [numberOrText], Kind.number, integerWithin(0n, MAX_UINT)),
  define('double', [numeric], Kind.number, toDouble),
  define('double', [text], Kind.number, parseDouble),
  define('string', [printable], Kind.string, toText),
  define('string', [bytes], Kind.string, decodeText),
  define('bool', [parameter<boolean>(Kind.bool)], Kind.bool, (value) => value),
  define('bool', [text], Kind.bool, parseBool),
];
