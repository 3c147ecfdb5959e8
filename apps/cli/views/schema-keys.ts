import { listIn, objectIn, textIn } from '#client/json-parts';
import { isJsonObject, type Json, type JsonObject, stringifyJson } from '#expression/json';

export interface SchemaKey {
  /** Its whole path, such as `retry.cap`, `schedules[].name` or `methods.<name>.writes`. */
  name: string;
  type: string;
  /** Within the object that holds it. */
  required: boolean;
  description: string;
}

type DeclaredKey = Pick<SchemaKey, 'name' | 'required'> & { schema: JsonObject };

/** The keys that a JSON Schema declares, each followed by its own. A key comes once for each form that has it. */
export function declaredKeys(schema: Json | undefined, path = ''): DeclaredKey[] {
  if (!isJsonObject(schema)) return [];
  const within = (key: string) => (path ? `${path}.${key}` : key);
  const properties = Object.entries(objectIn(schema.properties));
  // Keys that go with one value of another, such as those of each type of `auth`.
  const conditional = listIn(schema.allOf)
    .flatMap((condition) => declaredKeys({ ...objectIn(objectIn(condition).then), required: [] }, path))
    .filter(({ name }) => !properties.some(([key]) => within(key) === name));
  return [
    ...properties.flatMap(([key, own]) => [
      { name: within(key), required: listIn(schema.required).includes(key), schema: objectIn(own) },
      ...declaredKeys(own, within(key)),
    ]),
    ...declaredKeys(schema.items, `${path}[]`),
    ...declaredKeys(schema.additionalProperties, within('<name>')),
    ...listIn(schema.oneOf ?? schema.anyOf).flatMap((choice) => declaredKeys(choice, path)),
    ...conditional,
  ];
}

export function keysOf(schema: JsonObject): SchemaKey[] {
  const keys = declaredKeys(schema).map(({ schema: own, ...key }) => ({
    ...key,
    type: typeOf(own),
    description: descriptionOf(own),
  }));
  return [...new Map(keys.map((key) => [JSON.stringify(key), key])).values()];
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
