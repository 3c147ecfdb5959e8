import { Optional } from '@marcbachmann/cel-js';
import { ExactNumber } from './json.js';
import { Duration, Timestamp } from './time.js';

/** An int is a bigint. A number from JSON is a double, which an ExactNumber holds digit for digit. */
export type Numeric = number | bigint | ExactNumber;
export type ValueMap = { [key: string]: Value };

/** Json is a subset of this, so the scope is read where it lies, without conversion. */
export type Value =
  | null
  | boolean
  | string
  | Numeric
  | Value[]
  | ValueMap
  | Uint8Array
  | Timestamp
  | Duration
  | Optional<Value>
  | TypeName;

/** What `type(x)` gives. There is one instance per name, so they compare by identity. */
export class TypeName {
  static readonly #all = new Map<string, TypeName>();

  private constructor(readonly name: string) {}

  static of(name: string): TypeName {
    return this.#all.getOrInsertComputed(name, () => new TypeName(name));
  }
}

/** One bit each: a value has one kind, and an expression has the set of those that it may give. */
export const Kind = {
  null: 1,
  bool: 2,
  number: 4,
  string: 8,
  list: 16,
  map: 32,
  bytes: 64,
  timestamp: 128,
  duration: 256,
  optional: 512,
  type: 1024,
} as const;

export const JSON_KINDS = Kind.null | Kind.bool | Kind.number | Kind.string | Kind.list | Kind.map;
export const ANY_KIND = Kind.type * 2 - 1;

export function kindOf(value: Value): number {
  if (typeof value === 'string') return Kind.string;
  if (typeof value === 'number' || typeof value === 'bigint') return Kind.number;
  if (typeof value === 'boolean') return Kind.bool;
  if (value === null || value === undefined) return Kind.null;
  if (Array.isArray(value)) return Kind.list;
  if (Object.getPrototypeOf(value) === Object.prototype) return Kind.map;
  if (value instanceof ExactNumber) return Kind.number;
  if (value instanceof Optional) return Kind.optional;
  if (value instanceof Timestamp) return Kind.timestamp;
  if (value instanceof Duration) return Kind.duration;
  if (value instanceof Uint8Array) return Kind.bytes;
  return value instanceof TypeName ? Kind.type : Kind.map;
}

export function isMap(value: Value): value is ValueMap {
  return kindOf(value) === Kind.map;
}

export function isNumeric(value: Value): value is Numeric {
  return typeof value === 'number' || typeof value === 'bigint' || value instanceof ExactNumber;
}

export function isOptional(value: Value | undefined): value is Optional<Value> {
  return value instanceof Optional;
}

export const ABSENT: Optional<Value> = Optional.none();

export function optionalOf(value: Value | undefined): Optional<Value> {
  return value === undefined ? ABSENT : isOptional(value) ? value : Optional.of(value);
}

/** The content of an optional, `undefined` for an absent one, and any other value as it is. */
export function unwrap(value: Value): Value | undefined {
  return isOptional(value) ? value.orValue(undefined) : value;
}

/** Only own keys are members, so nothing on a prototype can be reached. */
export function memberOf(map: ValueMap, key: string): Value | undefined {
  return Object.hasOwn(map, key) ? map[key] : undefined;
}

/** A set of kinds in words, for messages. */
export function nameKinds(kinds: number): string {
  if (kinds === ANY_KIND) return 'any';
  if ((kinds & JSON_KINDS) === JSON_KINDS) return 'JSON value';
  return Object.entries(Kind)
    .filter(([, kind]) => kinds & kind)
    .map(([name]) => name)
    .join(' or ');
}

export function nameKindOf(value: Value): string {
  return nameKinds(kindOf(value));
}

/** The likeliest remedy when operands of these kinds do not fit. */
export function mismatchAdvice(given: number, wanted = 0): string {
  if (given !== ANY_KIND) {
    if (given & Kind.optional) return 'unwrap the optional with .orValue(…)';
    if ((given | wanted) & Kind.timestamp && given & Kind.string) return 'convert text with timestamp(…)';
    if (given & Kind.null && (given & JSON_KINDS) !== JSON_KINDS) return 'test for null first';
  }
  return 'convert with string(…), int(…) or double(…), or check the field';
}
