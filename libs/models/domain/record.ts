import { describeBytes, exceedsBytes, LIMITS } from '#documents/domain/limits';
import { ExactNumber, type Json, stringifyJson } from '#expression/json';

/** A new version of a record. */
export interface RecordWrite {
  modelId: string;
  name: string;
  /** JSON text. */
  attributes: string;
}

export const NAME_RULE = 'the name of a record is a number, or text of 1 to 500 characters without NUL';

/** A number names the same record as its decimal text. Null for what can name none. */
export function recordName(value: Json | undefined): string | null {
  const text =
    typeof value === 'number' || value instanceof ExactNumber ? String(value).replace(/\.0+$/, '') : value;
  const isName = typeof text === 'string' && text.length > 0 && text.length <= 500;
  return isName && text.isWellFormed() && !text.includes('\0') ? text : null;
}

/** The write, or why there can be none. */
export function recordWrite(modelId: string, given: Json | undefined, value: Json): RecordWrite | string {
  const [name, attributes] = [recordName(given), stringifyJson(value)];
  if (name === null) return NAME_RULE;
  if (!exceedsBytes(attributes, LIMITS.preparedBytes)) return { modelId, name, attributes };
  return `the attributes are larger than the limit of ${describeBytes(LIMITS.preparedBytes)}`;
}
