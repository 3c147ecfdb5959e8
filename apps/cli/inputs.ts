import { type Json, type JsonObject, parseJson } from '#expression/json';
import { listIn, objectIn } from './json-parts.js';

/** Values of `--input key=value`: text where the schema takes text, so that `007` and `true` survive; else JSON. */
export function typedInputs(given: Map<string, string>, schema: JsonObject): JsonObject {
  const properties = objectIn(schema.properties);
  return Object.fromEntries(
    [...given].map(([key, text]) => [key, takesText(objectIn(properties[key]), text) ? text : asJson(text)]),
  );
}

function takesText(schema: JsonObject, text: string): boolean {
  return [schema.type].flat().includes('string') || listIn(schema.enum).includes(text);
}

/** What is not JSON stays text, for the server to accept or to refuse by name. */
function asJson(text: string): Json {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}
