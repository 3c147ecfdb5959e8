import { isJsonObject, type Json, type JsonObject, memberOf } from 'pawl/client';
import { parseDocument } from 'yaml';
import { listIn, objectIn } from '#client/json-parts';

export interface Suggestion {
  label: string;
  /** What is written, if that is more than the label. */
  apply?: string;
  detail?: string;
  info?: string;
}

export interface Knowledge {
  /** The JSON Schema of every kind of document. */
  schema?: JsonObject;
  /** Payloads, whose fields complete `payload.`. */
  samples: Json[];
  /** For a key such as `thread`, the names that it may take. */
  names: Map<string, string[]>;
}

type Path = (string | number)[];

const MARK = '__cursor__';
const DEEPEST = 20;

const entriesOf = (value: Json | undefined) => Object.entries(objectIn(value));
const childOf = (value: Json | undefined, step: string | number) =>
  Array.isArray(value) ? value[Number(step)] : memberOf(value, step);

/** What may be written at an offset, in place of the text from `from` up to it. */
export function suggest(text: string, offset: number, { schema, samples, names }: Knowledge) {
  const line = text.slice(text.lastIndexOf('\n', offset - 1) + 1, offset);
  const selection = /\bpayload((?:\.\??\w+)*)\.\??(\w*)$/.exec(line);
  if (selection)
    return {
      from: offset - selection[2]!.length,
      options: payloadFields(samples, selection[1]!.split(/\.\??/).slice(1)),
    };

  const from = offset - /[\w.-]*$/.exec(line)![0].length;
  const rest = text.slice(offset).replace(/^[\w.-]*/, '');
  const hasColon = rest.startsWith(':');
  const startsLine = /^\s*(- )?[\w.-]*$/.test(line);
  // Half-written text is no YAML, so a mark stands in for the word while its place is looked up.
  const document = valueOf(text.slice(0, from) + MARK + (startsLine && !hasColon ? ': ' : '') + rest);
  const place = find(document, []);
  if (!schema || !place) return { from, options: [] };
  const schemas = schemasAt(schema, document, place.path);
  if (!place.isKey) return { from, options: values(schemas, names.get(String(place.path.at(-1)))) };
  const taken = place.path.reduce(childOf, document);
  const options = keys(schemas).filter(({ label }) => memberOf(taken, label) === undefined);
  return {
    from,
    options: hasColon ? options : options.map((each) => ({ ...each, apply: `${each.label}: ` })),
  };
}

function valueOf(text: string): Json | undefined {
  try {
    return parseDocument(text, { logLevel: 'silent' }).toJS() as Json;
  } catch {
    return undefined;
  }
}

function find(value: Json | undefined, path: Path): { path: Path; isKey: boolean } | undefined {
  if (value === MARK) return { path, isKey: false };
  if (memberOf(value, MARK) !== undefined) return { path, isKey: true };
  if (path.length > DEEPEST) return undefined;
  const children: [string | number, Json][] = Array.isArray(value) ? [...value.entries()] : entriesOf(value);
  return children.map(([step, child]) => find(child, [...path, step])).find(Boolean);
}

function schemasAt(root: JsonObject, document: Json | undefined, path: Path): JsonObject[] {
  /** The schema, and those that it brings in for this value. */
  const expand = (schema: Json | undefined, value: Json | undefined, depth = 0): JsonObject[] => {
    if (!isJsonObject(schema) || depth > DEEPEST) return [];
    const { $ref, allOf, anyOf, oneOf } = schema;
    const holds = entriesOf(memberOf(schema.if, 'properties')).every(
      ([key, test]) => memberOf(value, key) === memberOf(test, 'const'),
    );
    const target =
      typeof $ref === 'string' ? $ref.split('/').slice(1).reduce<Json | undefined>(childOf, root) : undefined;
    const others = [target, holds ? schema.then : schema.else, ...[allOf, anyOf, oneOf].flatMap(listIn)];
    return [schema, ...others.flatMap((other) => expand(other, value, depth + 1))];
  };
  let [schemas, value] = [expand(root, document), document];
  for (const step of path) {
    const child = (value = childOf(value, step));
    schemas = schemas.flatMap(({ items, properties, additionalProperties }) =>
      expand(typeof step === 'number' ? items : (memberOf(properties, step) ?? additionalProperties), child),
    );
  }
  return schemas;
}

function keys(schemas: JsonObject[]): Suggestion[] {
  const required = schemas.flatMap((schema) => listIn(schema.required));
  const found = new Map<string, Suggestion>();
  for (const [label, own] of schemas.flatMap(({ properties }) => entriesOf(properties))) {
    const info = found.get(label)?.info ?? (memberOf(own, 'description') as string | undefined);
    found.set(label, { label, info, detail: required.includes(label) ? 'required' : undefined });
  }
  return [...found.values()];
}

function values(schemas: JsonObject[], names: string[] = []): Suggestion[] {
  const listed = schemas.flatMap((schema) => [
    ...listIn(schema.enum),
    ...([schema.type].flat().includes('boolean') ? ['true', 'false'] : []),
  ]);
  return [...new Set([...listed, ...names])]
    .filter((label) => typeof label === 'string')
    .map((label) => ({ label }));
}

function payloadFields(samples: Json[], path: string[]): Suggestion[] {
  const fields = samples.flatMap((sample) => entriesOf(path.reduce<Json | undefined>(childOf, sample)));
  return [...new Set(fields.map(([name]) => name))]
    .filter((name) => /^[A-Za-z_]\w*$/.test(name))
    .map((label) => {
      const count = fields.filter(([name]) => name === label).length;
      return {
        label,
        detail: count < samples.length ? `in ${count} of ${samples.length} samples` : undefined,
      };
    });
}
