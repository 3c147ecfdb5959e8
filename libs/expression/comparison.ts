import { keysOf, spend, spendText } from './budget.js';
import { Failure } from './error.js';
import { compareNumbers } from './numbers.js';
import { Duration, Timestamp } from './time.js';
import {
  isMap,
  isNumeric,
  isOptional,
  Kind,
  kindOf,
  memberOf,
  mismatchAdvice,
  nameKindOf,
  unwrap,
  type Value,
} from './values.js';

export const ORDERED_KINDS =
  Kind.bool | Kind.number | Kind.string | Kind.bytes | Kind.timestamp | Kind.duration;

/** Deep equality. Numbers are equal by value, an optional stands for its content, other kinds never mix. */
export function equal(left: Value | undefined, right: Value | undefined): boolean {
  spend(1);
  if (typeof left === 'string' && typeof right === 'string') {
    if (left.length === right.length) spendText(left.length);
    return left === right;
  }
  if (left === right) return true;
  if (isOptional(left)) return equal(unwrap(left), right);
  if (isOptional(right)) return equal(left, unwrap(right));
  if (left === undefined || right === undefined) return false;

  const kind = kindOf(left);
  if (kind !== kindOf(right)) return false;
  if (kind & ORDERED_KINDS) return compare(left, right) === 0;
  spend(6);
  if (Array.isArray(left) && Array.isArray(right)) {
    return left.length === right.length && left.every((element, index) => equal(element, right[index]));
  }
  if (!isMap(left) || !isMap(right)) return false;
  const covers = (key: string) => equal(memberOf(left, key), memberOf(right, key));
  return keysOf(left).every(covers) && keysOf(right).every((key) => Object.hasOwn(left, key) || covers(key));
}

/** Negative, zero or positive; NaN when a number is NaN, so that every comparison with it is false. */
export function compare(left: Value, right: Value): number {
  if (isNumeric(left) && isNumeric(right)) return compareNumbers(left, right);
  if (typeof left === 'string' && typeof right === 'string') {
    spendText(Math.min(left.length, right.length));
    return left < right ? -1 : left === right ? 0 : 1;
  }
  if (typeof left === 'boolean' && typeof right === 'boolean') return Number(left) - Number(right);
  if (
    (left instanceof Timestamp && right instanceof Timestamp) ||
    (left instanceof Duration && right instanceof Duration)
  ) {
    return left.nanos < right.nanos ? -1 : left.nanos === right.nanos ? 0 : 1;
  }
  if (left instanceof Uint8Array && right instanceof Uint8Array) {
    spendText(32 + Math.min(left.length, right.length));
    return Buffer.compare(left, right);
  }
  throw new Failure(
    `Cannot order ${nameKindOf(left)} and ${nameKindOf(right)}`,
    mismatchAdvice(kindOf(left) | kindOf(right)),
  );
}
