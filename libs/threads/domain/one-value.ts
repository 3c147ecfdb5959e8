import { excerpt, messageOf } from '#documents/domain/wording';
import { type Json, parseJson } from '#expression/json';
import { MalformedInput, ValueSplitter } from './split-values.js';

/** Reads bytes that must be exactly one JSON value within the depth limit. Throws `MalformedInput`. */
export function readOneValue(bytes: Uint8Array): { text: string; value: Json } {
  const splitter = new ValueSplitter({ opensArrays: false });
  const [first, second] = [...splitter.push(bytes), ...splitter.end()];
  if (!first) throw new MalformedInput(1, 'it is empty');
  try {
    const value = parseJson(first.text);
    if (!second) return { text: first.text, value };
  } catch (error) {
    throw new MalformedInput(first.line, excerpt(messageOf(error), 200));
  }
  throw new MalformedInput(second.line, 'more follows the first value');
}
