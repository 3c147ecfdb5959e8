import { ExactNumber, type Json, stringifyJson } from '#expression/json';

/**
 * The text that names a record: a string as it is, a number as written, a composite as a JSON array.
 * Null for a value that cannot be a key.
 */
export function keyText(value: Json | undefined): string | null {
  if (typeof value === 'string') return value;
  if (!Array.isArray(value)) return isKeyPart(value) ? String(value) : null;
  if (value.length === 1) return keyText(value[0]);
  return value.length > 0 && value.every(isKeyPart) ? stringifyJson(value) : null;
}

function isKeyPart(value: Json | undefined): value is string | number | boolean | ExactNumber {
  const type = typeof value;
  return type === 'string' || type === 'number' || type === 'boolean' || value instanceof ExactNumber;
}
