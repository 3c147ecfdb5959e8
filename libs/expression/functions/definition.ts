import { clip, Failure } from '../error.js';
import { toDouble, toInteger } from '../numbers.js';
import { ANY_KIND, Kind, type Numeric, type Value, type ValueMap } from '../values.js';

export interface Parameter<T> {
  readonly kinds: number;
  /** Called only with a value of one of `kinds`, and for a literal only once, when it is compiled. */
  accept(value: Value): T;
}

/** One overload of a function. It must be pure, and pay the budget for any work beyond reading its text once. */
export interface Definition {
  readonly names: readonly string[];
  readonly parameters: readonly Parameter<unknown>[];
  readonly result: number;
  /** Several arguments are taken as one list, as in `max(a, b, c)`. */
  readonly gathers?: boolean;
  readonly apply: (...args: unknown[]) => Value;
}

/** `names` are the spellings of the function, separated by spaces. */
export function define<Args extends unknown[]>(
  names: string,
  parameters: { [Index in keyof Args]: Parameter<Args[Index]> },
  result: number,
  apply: (...args: NoInfer<Args>) => Value,
): Definition {
  return { names: names.split(' '), parameters, result, apply: apply as Definition['apply'] };
}

export function parameter<T extends Value>(kinds: number): Parameter<T> {
  return { kinds, accept: (value) => value as T };
}

export function converted<T extends Value, R>(from: Parameter<T>, convert: (value: T) => R): Parameter<R> {
  return { kinds: from.kinds, accept: (value) => convert(value as T) };
}

export const any = parameter<Value>(ANY_KIND);
export const text = parameter<string>(Kind.string);
export const bytes = parameter<Uint8Array>(Kind.bytes);
export const list = parameter<Value[]>(Kind.list);
export const map = parameter<ValueMap>(Kind.map);
export const numeric = parameter<Numeric>(Kind.number);
export const double = converted(numeric, toDouble);

/** A whole number, whether it is an int or came from JSON. */
export const integer = converted(numeric, (value) => {
  const whole = toInteger(value);
  if (whole !== undefined) return whole;
  throw new Failure(
    `${clip(String(value), 40)} is not a 64-bit whole number`,
    'round it, or use a smaller one',
  );
});

/** A position or a count. */
export const index = converted(numeric, (value) => Number(integer.accept(value)));

export function checkRange(start: number, end: number, size: number): void {
  if (start >= 0 && start <= end && end <= size) return;
  throw new Failure(
    `The range ${start} to ${end} is not within 0 to ${size}`,
    'limit it with min(…) and size(…)',
  );
}
