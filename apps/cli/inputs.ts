import { listIn, objectIn } from '#client/json-parts';
import { type Json, type JsonObject, memberOf, parseJson } from '#expression/json';

/** Values of `--input key=value`: text where the schema takes text, so that `007` and `true` survive; else JSON. */
export function typedInputs(given: Map<string, string>, schema: JsonObject): JsonObject {
  return Object.fromEntries(
    [...given].map(([key, text]) => [
      key,
      typed(text, objectIn(memberOf(schema.properties, key) ?? schema.additionalProperties)),
    ]),
  );
}

function typed(text: string, schema: JsonObject): Json {
  const choices = [schema, ...listIn(schema.anyOf ?? schema.oneOf).map(objectIn)];
  const taking = (type: string) => choices.find((choice) => [choice.type].flat().includes(type));
  if (taking('string') || choices.some((choice) => [choice.const, ...listIn(choice.enum)].includes(text)))
    return text;
  const list = taking('array');
  if (!list || /^\s*[[{]/.test(text) || (text === 'null' && taking('null'))) return asJson(text);
  return text.trim() === '' ? [] : text.split(',').map((item) => typed(item.trim(), objectIn(list.items)));
}

/** What is not JSON stays text, for the server to accept or to refuse by name. */
function asJson(text: string): Json {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}
