import { keysOf, spend, spendKey } from '../budget.js';
import { compare, equal } from '../comparison.js';
import { Failure } from '../error.js';
import { add, divide, numberKey } from '../numbers.js';
import { toText } from '../output.js';
import {
  ANY_KIND,
  isMap,
  isNumeric,
  Kind,
  kindOf,
  mismatchAdvice,
  nameKindOf,
  unwrap,
  type Numeric,
  type Value,
} from '../values.js';
import { any, checkRange, define, index, integer, list } from './definition.js';

function range(start: bigint, end: bigint, step = 1n): bigint[] {
  if (step === 0n) throw new Failure('A range cannot have a step of 0', 'use a positive or a negative step');
  const count = Math.max(0, Number((end - start + step - (step > 0n ? 1n : -1n)) / step));
  spend(count * 7);
  const values: bigint[] = [];
  for (let value = start; values.length < count; value += step) values.push(value);
  return values;
}

function nonEmpty(values: Value[]): Value[] {
  if (values.length > 0) return values;
  throw new Failure('The list is empty', 'test its size(…) first, or write list[?0].orValue(…)');
}

function sum(values: Value[]): Numeric {
  spend(values.length * 3);
  return values.reduce<Numeric>((total, value) => {
    if (isNumeric(value)) return add(total, value);
    throw new Failure(`Cannot add up a list that holds ${nameKindOf(value)}`, mismatchAdvice(kindOf(value)));
  }, 0n);
}

/** Gives the winning element itself, so an exact number stays exact. */
function extreme(names: string, sign: number) {
  const pick = (values: Value[]) => {
    spend(values.length * 2);
    return nonEmpty(values).reduce((best, value) => (compare(value, best) * sign > 0 ? value : best));
  };
  return { ...define(names, [list], ANY_KIND, pick), gathers: true };
}

/** A stable sort of `values` by the key at the same position. */
export function sortByKeys(values: Value[], keys: Value[]): Value[] {
  spend(values.length * 4);
  const order = values.map((_value, position) => position);
  order.sort((a, b) => {
    spend(2);
    return compare(keys[a]!, keys[b]!);
  });
  return order.map((position) => values[position]!);
}

/** Text that is the same for equal values and differs for others, so that sets take linear time. */
function identity(given: Value): string {
  const value = unwrap(given);
  spend(6);
  let text: string;
  if (value === undefined || value === null) text = String(value);
  else if (isNumeric(value)) text = numberKey(value);
  else if (Array.isArray(value)) text = value.map(identity).join('');
  else if (!isMap(value)) text = toText(value);
  else {
    const keys = keysOf(value).filter((key) => unwrap(value[key]!) !== undefined);
    text = sortByKeys(keys, keys)
      .map((key) => identity(key) + identity(value[key as string]!))
      .join('');
  }
  spendKey(text);
  return `${kindOf(value ?? null)}:${text.length}:${text}`;
}

function distinct(values: Value[]): Value[] {
  spend(values.length * 12);
  const seen = new Set<string>();
  return values.filter((value) => seen.size < seen.add(identity(value)).size);
}

function memberTest(values: Value[]): (value: Value) => boolean {
  spend(values.length * 12);
  const members = new Set(values.map(identity));
  return (value) => {
    spend(12);
    return members.has(identity(value));
  };
}

function flatten(values: Value[], depth = 1, into: Value[] = []): Value[] {
  spend(1 + values.length * 2);
  for (const value of values) {
    if (depth > 0 && Array.isArray(value)) flatten(value, depth - 1, into);
    else into.push(value);
  }
  return into;
}

function slice(values: Value[], start: number, end = values.length): Value[] {
  checkRange(start, end, values.length);
  spend(end - start);
  return values.slice(start, end);
}

const containsAll = (values: Value[], wanted: Value[]) => wanted.every(memberTest(values));

export const LISTS = [
  define('size', [list], Kind.number, (values) => BigInt(values.length)),
  define('range lists.range', [integer], Kind.list, (end) => range(0n, end)),
  define('range lists.range', [integer, integer], Kind.list, range),
  define('range lists.range', [integer, integer, integer], Kind.list, range),
  define('first', [list], ANY_KIND, (values) => nonEmpty(values)[0]!),
  define('last', [list], ANY_KIND, (values) => nonEmpty(values).at(-1)!),
  define('sum', [list], Kind.number, sum),
  define('avg', [list], Kind.number, (values) => divide(sum(nonEmpty(values)), values.length)),
  extreme('min math.least', -1),
  extreme('max math.greatest', 1),
  define('sort', [list], Kind.list, (values) => sortByKeys(values, values)),
  define('reverse', [list], Kind.list, (values) => slice(values, 0).reverse()),
  define('distinct', [list], Kind.list, distinct),
  define('flatten', [list], Kind.list, flatten),
  define('flatten', [list, index], Kind.list, flatten),
  define('slice', [list, index], Kind.list, slice),
  define('slice', [list, index, index], Kind.list, slice),
  define('contains', [list, any], Kind.bool, (values, wanted) =>
    values.some((value) => equal(value, wanted)),
  ),
  define('indexOf', [list, any], Kind.number, (values, wanted) =>
    BigInt(values.findIndex((value) => equal(value, wanted))),
  ),
  define('lastIndexOf', [list, any], Kind.number, (values, wanted) =>
    BigInt(values.findLastIndex((value) => equal(value, wanted))),
  ),
  define('sets.contains', [list, list], Kind.bool, containsAll),
  define('sets.intersects', [list, list], Kind.bool, (a, b) => b.some(memberTest(a))),
  define('sets.equivalent', [list, list], Kind.bool, (a, b) => containsAll(a, b) && containsAll(b, a)),
];
