import { hash } from 'node:crypto';
import { describeBytes, LIMITS } from '#documents/domain/limits';
import { quote } from '#documents/domain/wording';
import { isJsonObject, stringifyJson } from '#expression/json';
import { keyText } from '#plugin/key';
import type { Transform, TransformScope } from '#plugin/kind';
import { destinationOf, KEY_RULE, Refusal } from './naming.js';

/** One of the records that `each` makes of an item. */
export interface Element {
  /** Names it among its record's elements, from one change to the next. */
  slot: string;
  body: string;
  fields: readonly string[] | null;
  /** The mapped key, in a sink that keeps one record per key. Otherwise the record's key and the element's. */
  destination: string | null;
  /** JSON text of the element, if the sink's config has expressions. */
  value: string | null;
}

interface ElementRules {
  transform: Transform;
  keyFields?: readonly string[];
  seesSource?: boolean;
}

/** Where the sink has a key, that is the slot: an element whose mapped key changes leaves no old row behind. */
export function mapElements(
  scope: TransformScope,
  { transform, keyFields, seesSource }: ElementRules,
): Element[] {
  const each = transform.each!;
  const values = each.list(scope) ?? [];
  if (!Array.isArray(values)) throw new Refusal('expression_failed', 'transform.each.in: must give a list');
  if (values.length > LIMITS.slotsPerItem) {
    const message = `transform.each.in gave ${values.length} elements, and destination_slots_per_item is ${LIMITS.slotsPerItem}`;
    throw new Refusal('row_too_large', message);
  }
  const names = new Set<string>();
  let bytes = 0;
  let fields: string[] | null = null;
  return values.map((value, index) => {
    const own = { ...scope, [each.variable]: value };
    const record = transform.map(own);
    const mapped = keyFields ? destinationOf(record, keyFields) : null;
    const name = mapped ?? (each.key ? keyText(each.key(own)) : String(index));
    if (name === null) throw new Refusal('key_missing', `transform.each.key: gave no key: ${KEY_RULE}`);
    if (names.size === names.add(name).size) {
      throw new Refusal('duplicate_element', `Two elements of transform.each.in have the key ${quote(name)}`);
    }
    const body = stringifyJson(record);
    if ((bytes += Buffer.byteLength(body)) > LIMITS.rowBytes) {
      const message = `The mapped elements together are larger than max_row_bytes (${describeBytes(LIMITS.rowBytes)})`;
      throw new Refusal('row_too_large', message);
    }
    fields = sharedFields(record, fields);
    const slot = hash('sha256', JSON.stringify(name), 'base64url').slice(0, 20);
    const destination = mapped ?? keyText([scope.item.key ?? null, name]);
    return { slot, body, fields, destination, value: seesSource ? stringifyJson(value) : null };
  });
}

/** Records in a row that have the same fields share one list, which then crosses to the sink host once. */
export function sharedFields(record: unknown, last: string[] | null): string[] | null {
  if (!isJsonObject(record)) return null;
  const fields = Object.keys(record);
  return fields.length === last?.length && fields.every((field, index) => field === last[index])
    ? last
    : fields;
}
