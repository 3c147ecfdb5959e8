import { describeBytes, LIMITS } from '#documents/domain/limits';
import { excerpt, messageOf } from '#documents/domain/wording';
import { isDeeper, type Json, parseJson } from '#expression/json';

const UTF8 = new TextDecoder('utf-8', { fatal: true });

/** One JSON value from the outside, or why it is none. `code` is set if it is past a limit. */
export function readJson(input: Buffer | string): { value: Json } | { code?: string; message: string } {
  if (input.length > LIMITS.rowBytes) {
    return {
      code: 'row_too_large',
      message: `it is larger than max_row_bytes (${describeBytes(LIMITS.rowBytes)})`,
    };
  }
  try {
    const value = parseJson(typeof input === 'string' ? input : UTF8.decode(input));
    const isTooDeep = input.length > 2 * LIMITS.jsonDepth && isDeeper(value, LIMITS.jsonDepth);
    return isTooDeep ? { message: `it is nested deeper than ${LIMITS.jsonDepth} levels` } : { value };
  } catch (error) {
    return { message: `not valid JSON: ${excerpt(messageOf(error), 200)}` };
  }
}
