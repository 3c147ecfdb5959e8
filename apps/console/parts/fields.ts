import { isJsonObject, type Json, type JsonObject, memberOf, parseJson, stringifyJson } from 'pawl/client';

/** One key of a form that is drawn from a JSON Schema. Whatever has no simpler shape is typed as JSON. */
export interface Field {
  name: string;
  shape: 'text' | 'number' | 'flag' | 'choice' | 'choices' | 'lines' | 'json';
  options: string[];
  required: boolean;
  description?: string;
  /** What the server takes if it is left out. */
  fallback?: Json;
}

export type Typed = Record<string, string | string[] | boolean | undefined>;

const listOf = (value: Json | undefined) => (Array.isArray(value) ? value : [value]);

function optionsOf(schema: Json | undefined): string[] {
  const options = listOf(memberOf(schema, 'enum'));
  return options.every((option) => typeof option === 'string') ? options : [];
}

function shapeOf(schema: Json): Field['shape'] {
  const [type, items] = [memberOf(schema, 'type'), memberOf(schema, 'items')];
  if (optionsOf(schema).length > 0) return 'choice';
  if (type === 'array' && optionsOf(items).length > 0) return 'choices';
  if (type === 'array' && listOf(memberOf(items, 'type')).includes('string')) return 'lines';
  if (type === 'integer' || type === 'number') return 'number';
  return type === 'string' ? 'text' : type === 'boolean' ? 'flag' : 'json';
}

/** `choices` gives the options of keys whose schema cannot list them. */
export function fieldsOf(schema: Json | undefined, choices = new Map<string, string[]>()): Field[] {
  const properties = memberOf(schema, 'properties');
  const required = listOf(memberOf(schema, 'required')).filter((name) => typeof name === 'string');
  const described = Object.entries(isJsonObject(properties) ? properties : {});
  const bare = required
    .filter((name) => memberOf(properties, name) === undefined)
    .map((name) => [name, {}] as const);
  return [...described, ...bare].map(([name, own]) => ({
    name,
    shape: choices.has(name) ? 'choice' : shapeOf(own),
    options: choices.get(name) ?? [...optionsOf(own), ...optionsOf(memberOf(own, 'items'))],
    required: required.includes(name),
    description: memberOf(own, 'description') as string | undefined,
    fallback: memberOf(own, 'default'),
  }));
}

export const typedFor = (typed: Typed, name: string) =>
  Object.hasOwn(typed, name) ? typed[name] : undefined;

/** Throws an error that names the field. */
export function readJsonField(name: string, text: string): Json {
  try {
    return parseJson(text);
  } catch {
    throw new Error(
      `${name}: this is not JSON. Text needs quotes, as in ${stringifyJson(text.slice(0, 20))}.`,
    );
  }
}

/** What was typed, as a request's input. A field that was left empty is left out. */
export function readFields(fields: Field[], typed: Typed): JsonObject {
  const entries = fields.flatMap(({ name, shape, required }): [string, Json][] => {
    const given = typedFor(typed, name) ?? (shape === 'flag' && required ? false : '');
    if (given === '' || (Array.isArray(given) && given.length === 0)) return [];
    if (typeof given !== 'string') return [[name, given]];
    if (shape === 'lines')
      return [
        [
          name,
          given
            .split('\n')
            .map((line) => line.trim())
            .filter(Boolean),
        ],
      ];
    if (shape === 'number' && !/^-?\d+(\.\d+)?$/.test(given.trim()))
      throw new Error(`${name}: write a number with digits and at most a point, as in 1250.5.`);
    if (shape === 'number') return [[name, parseJson(given.trim().replace(/^(-?)0+(?=\d)/, '$1'))]];
    return [[name, shape === 'json' ? readJsonField(name, given) : given]];
  });
  return Object.fromEntries(entries);
}
