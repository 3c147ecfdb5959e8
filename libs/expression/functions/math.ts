import { Failure } from '../error.js';
import { compareNumbers, negate, round } from '../numbers.js';
import { Kind } from '../values.js';
import { converted, define, double, index, numeric } from './definition.js';

const MAX_PLACES = 100;

const places = converted(numeric, (value) => {
  const count = index.accept(value);
  if (Math.abs(count) <= MAX_PLACES) return count;
  throw new Failure(`Cannot round to ${count} places`, `use -${MAX_PLACES} to ${MAX_PLACES}`);
});

export const MATH = [
  define('round math.round', [numeric], Kind.number, (value) => round(value, 'nearest')),
  define('round math.round', [numeric, places], Kind.number, (value, count) =>
    round(value, 'nearest', count),
  ),
  define('floor math.floor', [numeric], Kind.number, (value) => round(value, 'floor')),
  define('ceil math.ceil', [numeric], Kind.number, (value) => round(value, 'ceil')),
  define('trunc math.trunc', [numeric], Kind.number, (value) => round(value, 'trunc')),
  define('abs math.abs', [numeric], Kind.number, (value) =>
    compareNumbers(value, 0) < 0 ? negate(value) : value,
  ),
  define('sign math.sign', [numeric], Kind.number, (value) => {
    const sign = Math.sign(compareNumbers(value, 0));
    return typeof value === 'bigint' ? BigInt(sign) : sign;
  }),
  define('sqrt math.sqrt', [double], Kind.number, Math.sqrt),
  define('pow math.pow', [double, double], Kind.number, Math.pow),
  define('isNaN math.isNaN', [double], Kind.bool, Number.isNaN),
  define('isFinite math.isFinite', [double], Kind.bool, Number.isFinite),
  define('isInf math.isInf', [double], Kind.bool, (value) => Math.abs(value) === Infinity),
];
