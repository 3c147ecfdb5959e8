import { isJsonObject, parseJson } from '#expression/json';
import type { MalformedInput, RawValue } from '#threads/domain/split-values';

export interface EventShape {
  /** Whether each value is only an event's data. */
  data: boolean;
  type?: string;
}

/** Turns a value of the input into the text of an event, without parsing it. */
export function eventText({ data, type }: EventShape): (value: RawValue) => string {
  if (!data) return ({ text }) => text;
  const opening = type === undefined ? '{"data":' : `{"type":${JSON.stringify(type)},"data":`;
  return ({ text }) => `${opening}${text}}`;
}

/** Names the option that was probably forgotten, if a refused value suggests one. */
export function shapeHint(
  { text }: RawValue,
  refusal: MalformedInput,
  { data, type }: EventShape,
): string | undefined {
  if (data)
    return type === undefined && refusal.message.includes('"type"') ? 'Give it with --type.' : undefined;
  try {
    const value = parseJson(text);
    if (isJsonObject(value) && ('data' in value || 'op' in value)) return undefined;
    return "If each value is an event's data, add --data, and --type <type> if the thread has types.";
  } catch {
    return undefined;
  }
}
