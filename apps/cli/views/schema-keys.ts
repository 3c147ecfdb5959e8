import { type Json, type JsonObject, stringifyJson } from '#expression/json';
import { listIn, objectIn, textIn } from '../json-parts.js';

export interface SchemaKey {
  /** Its whole path, such as `retry.cap`, `schedules[].name` or `methods.<name>.writes`. */
  name: string;
  type: string;
  /** Within the object that holds it. */
  required: boolean;
  description: string;
}

/** The keys that a JSON Schema declares, each followed by its own, down to `depth` levels. */
export function keysOf(schema: JsonObject, depth = Infinity, prefix = ''): SchemaKey[] {
  if (depth === 0) return [];
  return Object.entries(objectIn(schema.properties)).flatMap(([key, value]) => {
    const property = objectIn(value);
    const name = prefix + key;
    const required = listIn(schema.required).includes(key);
    return [
      { name, type: typeOf(property), required, description: descriptionOf(property) },
      ...keysOf(property, depth - 1, `${name}.`),
      ...keysOf(objectIn(property.items), depth - 1, `${name}[].`),
      ...keysOf(objectIn(property.additionalProperties), depth - 1, `${name}.<name>.`),
    ];
  });
}

function typeOf(schema: JsonObject): string {
  const literals = schema.const === undefined ? listIn(schema.enum) : [schema.const];
  if (literals.length > 0) return literals.map(literal).join(' | ');
  const branches = listIn(schema.anyOf ?? schema.oneOf).map((branch) => typeOf(objectIn(branch)));
  const types = [schema.type ?? []].flat().map((type) => {
    if (type === 'string') return textIn(schema.format).replace(/^pawl-/, '') || type;
    return type === 'array' && schema.items ? `list of ${typeOf(objectIn(schema.items))}` : textIn(type);
  });
  return [...new Set(types.length > 0 ? types : branches)].join(' | ') || 'any';
}

function descriptionOf(schema: JsonObject): string {
  return [
    textIn(schema.description),
    schema.default === undefined ? '' : `Default: ${literal(schema.default)}.`,
    schema['x-authority'] === 'subject' ? 'Only the execution subject may change it.' : '',
  ]
    .filter(Boolean)
    .join(' ');
}

function literal(value: Json): string {
  return textIn(value) || stringifyJson(value);
}
