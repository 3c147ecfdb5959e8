import { compareNumber, splitNumber } from 'lossless-json';
import { spend } from './budget.js';
import { Failure } from './error.js';
import { ExactNumber, numberFromText } from './json.js';
import type { Numeric } from './values.js';

export const MIN_INT = -(2n ** 63n);
export const MAX_INT = 2n ** 63n - 1n;
export const MAX_UINT = 2n ** 64n - 1n;

/** The price of working on the digits of a number instead of on a double. */
const DIGIT_WORK = 30;

export function toDouble(value: Numeric): number {
  if (!(value instanceof ExactNumber)) return Number(value);
  spend(6 + (value.text.length >> 2));
  return Number(value.text);
}

/**
 * Sign, digits and exponent. A double counts as the decimal that it prints: the JSON 1234567890123456800
 * prints back unchanged and so is a double, yet it is not the id 1234567890123456768 that its bits hold.
 */
function decimalOf(value: Numeric): ReturnType<typeof splitNumber> {
  const text = String(value);
  spend(DIGIT_WORK + text.length);
  return splitNumber(text);
}

export function isFiniteNumeric(value: Numeric): boolean {
  return typeof value !== 'number' || Number.isFinite(value);
}

/** The exact value of a whole number of up to 20 digits, which covers every 64-bit integer. */
export function toInteger(value: Numeric): bigint | undefined {
  if (typeof value === 'bigint') return value;
  const double = toDouble(value);
  if (!Number.isInteger(double)) return undefined;
  if (typeof value === 'number' && Number.isSafeInteger(value)) return BigInt(value);
  const { sign, digits, exponent } = decimalOf(value);
  if (exponent >= 20 || digits.length > exponent + 1) return undefined;
  return BigInt(sign + digits.padEnd(exponent + 1, '0'));
}

/** An integer as Json: a double while that is safe, its digits beyond. */
export function integerToJson(value: bigint): number | ExactNumber {
  const double = Number(value);
  return Number.isSafeInteger(double) ? double : new ExactNumber(String(value));
}

/** The int, or the same digits as a JSON number when it does not fit 64 signed bits. */
export function widen(value: bigint): Numeric {
  return value < MIN_INT || value > MAX_INT ? integerToJson(value) : value;
}

function checkedInt(value: bigint): bigint {
  if (value >= MIN_INT && value <= MAX_INT) return value;
  throw new Failure('The result overflows a 64-bit integer', 'compute with double(…) instead');
}

/** Negative, zero or positive by exact value; NaN if either is NaN. */
export function compareNumbers(left: Numeric, right: Numeric): number {
  const a = toDouble(left);
  const b = toDouble(right);
  if (a !== b) return a - b;
  const digitsMatter = left instanceof ExactNumber || right instanceof ExactNumber;
  if (typeof left === 'number' && typeof right === 'number') return 0;
  if (!digitsMatter && Number.isSafeInteger(a)) return 0;
  if (!isFiniteNumeric(left)) return a;
  if (!isFiniteNumeric(right)) return -b;
  const [leftText, rightText] = [String(left), String(right)];
  spend(DIGIT_WORK + leftText.length + rightText.length);
  return compareNumber(leftText, rightText);
}

/** The same text for equal numbers, however they were written. */
export function numberKey(value: Numeric): string {
  if (typeof value === 'number') return String(value);
  const integer = toInteger(value);
  if (integer !== undefined) return String(integer);
  const double = toDouble(value);
  if (compareNumbers(value, double) === 0) return String(double);
  const { sign, digits, exponent } = decimalOf(value);
  return `${sign}0.${digits}e${exponent + 1}`;
}

export type Arithmetic = (left: Numeric, right: Numeric) => Numeric;

/**
 * Two ints give an int, as in CEL. Any other pair gives a double, except that whole numbers too large for
 * one are worked out exactly, as long as the result fits 64 bits.
 */
function arithmetic(
  onDoubles: (a: number, b: number) => number,
  onInts: (a: bigint, b: bigint) => bigint,
  isExact: (a: bigint, b: bigint) => boolean = () => true,
): Arithmetic {
  return (left, right) => {
    if (typeof left === 'bigint' && typeof right === 'bigint') return checkedInt(onInts(left, right));
    const a = toDouble(left);
    const b = toDouble(right);
    const result = onDoubles(a, b);
    if (Math.max(Math.abs(a), Math.abs(b), Math.abs(result)) <= Number.MAX_SAFE_INTEGER) return result;
    const wholeLeft = toInteger(left);
    const wholeRight = toInteger(right);
    if (wholeLeft === undefined || wholeRight === undefined || !isExact(wholeLeft, wholeRight)) return result;
    spend(DIGIT_WORK);
    const exact = onInts(wholeLeft, wholeRight);
    return exact >= MIN_INT && exact <= MAX_UINT ? integerToJson(exact) : result;
  };
}

function nonZero<T extends number | bigint>(divisor: T): T {
  if (divisor !== 0 && divisor !== 0n) return divisor;
  throw new Failure('Division by zero', 'test the divisor first, as in b == 0 ? 0 : a / b');
}

export const add = arithmetic(
  (a, b) => a + b,
  (a, b) => a + b,
);
export const subtract = arithmetic(
  (a, b) => a - b,
  (a, b) => a - b,
);
export const multiply = arithmetic(
  (a, b) => a * b,
  (a, b) => a * b,
);
export const divide = arithmetic(
  (a, b) => a / nonZero(b),
  (a, b) => a / nonZero(b),
  (a, b) => a % b === 0n,
);
export const remainder = arithmetic(
  (a, b) => a % nonZero(b),
  (a, b) => a % nonZero(b),
);

export function negate(value: Numeric): Numeric {
  if (typeof value === 'bigint') return checkedInt(-value);
  if (typeof value === 'number') return 0 - value;
  spend(DIGIT_WORK + (value.text.length >> 2));
  return numberFromText(value.text.startsWith('-') ? value.text.slice(1) : `-${value.text}`);
}

export type Rounding = 'nearest' | 'floor' | 'ceil' | 'trunc';

const ROUND_DOUBLE: Record<Rounding, (value: number) => number> = {
  nearest: (value) => Math.sign(value) * Math.round(Math.abs(value)),
  floor: Math.floor,
  ceil: Math.ceil,
  trunc: Math.trunc,
};

/** Rounds the decimal digits, so 1.005 gives 1.01 at two places. Halves go away from zero. */
export function round(value: Numeric, rounding: Rounding, places = 0): Numeric {
  if (typeof value === 'bigint' && places >= 0) return value;
  // Adding zero turns minus zero into zero.
  if (typeof value === 'number' && (places === 0 || !Number.isFinite(value))) {
    return ROUND_DOUBLE[rounding](value) + 0;
  }
  if (typeof value === 'number' && rounding === 'nearest' && places > 0 && places <= 9) {
    // Away from a half, the error of scaling cannot change the outcome, and the digits are not needed.
    const scaled = Math.abs(value) * 10 ** places;
    const clearOfHalf = scaled < 1e12 && Math.abs((scaled % 1) - 0.5) > 0.001;
    if (clearOfHalf) return (Math.sign(value) * Math.round(scaled)) / 10 ** places + 0;
  }
  const { sign, digits, exponent } = decimalOf(value);
  const kept = exponent + 1 + places;
  if (digits === '0') return typeof value === 'bigint' ? value : 0;
  if (kept >= digits.length) return value;
  const away =
    rounding === 'nearest' ? (digits[kept] ?? '0') >= '5' : rounding === (sign === '-' ? 'floor' : 'ceil');
  // Converting digits to a bigint and back is worse than linear.
  spend(kept > 0 ? Math.floor((kept * kept) / 1000) : 0);
  const units = BigInt(digits.slice(0, Math.max(0, kept))) + (away ? 1n : 0n);
  if (units === 0n) return typeof value === 'bigint' ? 0n : 0;
  const text = sign + shiftPoint(String(units), places);
  return typeof value === 'bigint' ? checkedInt(BigInt(text)) : numberFromText(text);
}

function shiftPoint(units: string, places: number): string {
  if (places <= 0) return units + '0'.repeat(-places);
  const padded = units.padStart(places + 1, '0');
  const fraction = padded.slice(-places).replace(/0+$/, '');
  return `${padded.slice(0, -places)}${fraction && '.'}${fraction}`;
}
