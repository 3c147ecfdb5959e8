import { type Json, type JsonObject, memberOf, parseJson, stringifyJson } from 'pawl/client';
import { objectIn } from '#client/json-parts';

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
  const described = Object.entries(objectIn(properties));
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

/** What was typed, as a request's input. A field that was left empty is left out, for the server to fill in. */
export function readFields(fields: Field[], typed: Typed): JsonObject {
  const entries = fields.flatMap((field): [string, Json][] => {
    const { name, shape, required, fallback } = field;
    const given = typedFor(typed, name) ?? (shape === 'flag' && required ? fallback === true : '');
    if (given === '' || (Array.isArray(given) && given.length === 0)) return [];
    return [[name, typeof given === 'string' ? readText(field, given) : given]];
  });
  return Object.fromEntries(entries);
}

function readText({ name, shape }: Field, text: string): Json {
  if (shape === 'json') return readJsonField(name, text);
  if (shape === 'lines') return text.split('\n').flatMap((line) => line.trim() || []);
  if (shape !== 'number') return text;
  if (!/^-?\d+(\.\d+)?$/.test(text.trim()))
    throw new Error(`${name}: write a number with digits and at most a point, as in 1250.5.`);
  return parseJson(text.trim().replace(/^(-?)0+(?=\d)/, '$1'));
}
