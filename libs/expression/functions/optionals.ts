import type { Optional } from '@marcbachmann/cel-js';
import { keysOf, spend } from '../budget.js';
import { Failure } from '../error.js';
import { compareNumbers } from '../numbers.js';
import { ABSENT, ANY_KIND, isMap, isNumeric, Kind, optionalOf, unwrap, type Value } from '../values.js';
import { any, define, list, parameter } from './definition.js';

const optional = parameter<Optional<Value>>(Kind.optional);

function isZero(value: Value): boolean {
  if (isNumeric(value)) return compareNumbers(value, 0) === 0;
  if (Array.isArray(value) || value instanceof Uint8Array) return value.length === 0;
  return isMap(value) ? keysOf(value).length === 0 : !value;
}

function coalesce(values: Value[]): Value {
  spend(values.length * 2);
  return values.map(unwrap).find((value) => value !== undefined && value !== null) ?? null;
}

export const OPTIONALS = [
  define('optional.of', [any], Kind.optional, optionalOf),
  define('optional.none', [], Kind.optional, () => ABSENT),
  define('optional.ofNonZeroValue', [any], Kind.optional, (value) =>
    isZero(unwrap(value) ?? null) ? ABSENT : optionalOf(value),
  ),
  define('optional.unwrap unwrapOpt', [list], Kind.list, (values) => {
    spend(values.length * 2);
    return values.map(unwrap).filter((value) => value !== undefined);
  }),
  define('hasValue', [optional], Kind.bool, (value) => value.hasValue()),
  define('value', [optional], ANY_KIND, (value) => {
    if (value.hasValue()) return value.value();
    throw new Failure('The optional is absent', 'give a default with .orValue(…)');
  }),
  { ...define('coalesce', [list], ANY_KIND, coalesce), gathers: true },
];
