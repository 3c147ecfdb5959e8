import { ExactNumber, type Json, stringifyJson } from '#expression/json';

/** A round holds the keys of thousands of ledger rows at once. */
export const KEY_LENGTH = 16_384;

/**
 * The text that names a record: a string as it is, a number as written, a composite as a JSON array.
 * Null for a value that cannot be a key.
 */
export function keyText(value: Json | undefined): string | null {
  const text = textOf(value);
  return text !== null && text.length <= KEY_LENGTH ? text : null;
}

function textOf(value: Json | undefined): string | null {
  if (typeof value === 'string') return value;
  if (!Array.isArray(value)) return isKeyPart(value) ? String(value) : null;
  if (value.length === 1) return textOf(value[0]);
  return value.length > 0 && value.every(isKeyPart) ? stringifyJson(value) : null;
}

function isKeyPart(value: Json | undefined): value is string | number | boolean | ExactNumber {
  const type = typeof value;
  return type === 'string' || type === 'number' || type === 'boolean' || value instanceof ExactNumber;
}
