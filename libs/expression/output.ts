import { keysOf, spend, spendText } from './budget.js';
import { BudgetFailure, Failure } from './error.js';
import { ExactNumber, setMember, stringifyJson, type Json, type JsonObject } from './json.js';
import { integerToJson } from './numbers.js';
import { Duration, Timestamp } from './time.js';
import { isMap, isOptional, TypeName, unwrap, type Value, type ValueMap } from './values.js';

/** Twice the depth of a document, so a whole one can be wrapped, and far below the stack's. */
const MAX_DEPTH = 256;

/**
 * A value as Json, or `undefined` for an absent optional. What is already Json is shared, not copied, but
 * is paid for each time it occurs: the budget bounds the size of the result once it is serialised.
 */
export function toJson(value: Value, depth = 0): Json | undefined {
  if (typeof value === 'string') {
    spendText(8 + value.length);
    return value;
  }
  spend(1);
  if (typeof value === 'number') {
    if (Number.isFinite(value)) return value;
    throw new Failure(`The result is ${value}, which JSON cannot hold`, 'check the operands first');
  }
  if (typeof value === 'bigint') {
    spend(1);
    return integerToJson(value);
  }
  if (typeof value !== 'object' || value === null) return value;
  if (depth >= MAX_DEPTH) throw new BudgetFailure(`The result nests over ${MAX_DEPTH} levels`, 'flatten it');
  spend(2);
  if (Array.isArray(value)) return listToJson(value, depth + 1);
  if (isMap(value)) return mapToJson(value, depth + 1);
  if (isOptional(value)) return value.hasValue() ? toJson(value.value(), depth) : undefined;
  if (value instanceof ExactNumber) {
    spendText(value.text.length);
    return value;
  }
  if (value instanceof TypeName) return value.name;
  if (value instanceof Timestamp || value instanceof Duration) {
    spend(60);
    return value.toString();
  }
  spendText(80 + value.length * 2);
  return Buffer.from(value).toString('base64');
}

/** An absent element becomes null, because positions matter in a list, as in the parameters of a query. */
function listToJson(list: Value[], depth: number): Json[] {
  let copy: Value[] | undefined;
  for (let index = 0; index < list.length; index++) {
    const element = toJson(list[index]!, depth) ?? null;
    if (element !== list[index]) (copy ??= list.slice())[index] = element;
  }
  if (copy) spend(12);
  return (copy ?? list) as Json[];
}

function mapToJson(map: ValueMap, depth: number): JsonObject {
  let copy: ValueMap | undefined;
  for (const key of keysOf(map)) {
    spendText(key.length);
    const original = map[key]!;
    const member = toJson(original, depth);
    if (member === original) continue;
    copy ??= { ...map };
    if (member === undefined) delete copy[key];
    else setMember(copy, key, member);
  }
  return (copy ?? map) as JsonObject;
}

/** A value as JSON text. */
export function toJsonText(value: Value, stringify = stringifyJson): string {
  const json = toJson(value);
  // Each character may take six once escaped, so the text is paid for again before it is built.
  spend(20 + serialisedWeight(json ?? null));
  return stringify(json);
}

function serialisedWeight(json: Json | undefined): number {
  if (typeof json === 'string') return 1 + json.length / 2;
  if (json instanceof ExactNumber) return 16;
  if (typeof json !== 'object' || json === null) return 3;
  if (Array.isArray(json)) return json.reduce<number>((sum, element) => sum + serialisedWeight(element), 4);
  return Object.keys(json).reduce((sum, key) => sum + serialisedWeight(key) + serialisedWeight(json[key]), 4);
}

/** A value as part of a built string. Lists and maps become JSON text; nothing becomes the word "null". */
export function toText(value: Value): string {
  const content = unwrap(value);
  if (content === undefined || content === null) {
    throw new Failure(
      `Cannot put ${content === null ? 'null' : 'an absent value'} into text`,
      content === null ? "choose a default, as in x == null ? '' : x" : 'give a default with .orValue(…)',
    );
  }
  if (Array.isArray(content) || isMap(content)) return toJsonText(content);
  if (typeof content !== 'string') spend(8);
  return (toJson(content) as string | number | boolean | ExactNumber).toString();
}
