import { LIMITS } from '#documents/domain/limits';
import { type Json, parseJson } from '#expression/json';
import { MalformedInput, ValueSplitter } from './split-values.js';

/** Reads bytes that must be exactly one JSON value within the limits of depth and size. Throws `MalformedInput`. */
export function readOneValue(bytes: Uint8Array): { text: string; value: Json } {
  const splitter = new ValueSplitter({ opensArrays: false });
  const [first, second] = [...splitter.push(bytes), ...splitter.end()];
  if (!first) throw new MalformedInput(1, 'it is empty');
  if (splitter.members > LIMITS.valuesPerRequest)
    throw new MalformedInput(1, `it holds more than ${LIMITS.valuesPerRequest} values`);
  try {
    const value = parseJson(first.text);
    if (!second) return { text: first.text, value };
  } catch {
    // The parser's message quotes a scrap of the text, which may be part of a secret.
    throw new MalformedInput(first.line, 'it has a token that JSON does not allow there');
  }
  throw new MalformedInput(second.line, 'more follows the first value');
}
