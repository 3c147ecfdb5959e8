import { describeFinding } from '#documents/domain/finding';
import { excerpt, messageOf } from '#documents/domain/wording';
import { ExpressionError } from '#expression/compile';
import { type Json, memberOf } from '#expression/json';
import { keyText } from '#plugin/key';
import { type Outcome, refused } from '#plugin/outcome';

export const KEY_RULE =
  'a key is a string, a number or a boolean, or a list of them, of at most 16,384 characters';

/** Thrown to make an item dead. */
export class Refusal {
  constructor(
    readonly code: string,
    readonly message: string,
  ) {}
}

export function mappedKey(
  fields: readonly string[],
  valueOf: (field: string) => Json | undefined,
): string | null {
  const values = fields.map((field) => valueOf(field) ?? null);
  return values.some(Array.isArray) ? null : keyText(values);
}

/** Where a mapped record goes in a destination that keeps one record per key. */
export function destinationOf(record: Json, fields: readonly string[]): string {
  const only = fields.length === 1 ? memberOf(record, fields[0]!) : [];
  const destination = Array.isArray(only)
    ? mappedKey(fields, (field) => memberOf(record, field))
    : keyText(only);
  if (destination !== null) return destination;
  const message = `The mapped record needs a value for the sink's key (${fields.join(', ')}): ${KEY_RULE}`;
  throw new Refusal('key_missing', message);
}

/** The outcome of an item whose transform threw. */
export function refusalOf(error: unknown): Outcome {
  if (error instanceof Refusal) return refused(error.code, error.message);
  if (error instanceof ExpressionError) return refused(error.code, describeFinding(error));
  return refused('transform_failed', excerpt(messageOf(error), 1000));
}
