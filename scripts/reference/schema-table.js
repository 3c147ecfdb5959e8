import { code, prose, table } from './markdown.js';

const FORMATS = { 'pawl-name': 'name', 'pawl-duration': 'duration' };

const isSchema = (value) => typeof value === 'object' && value !== null;
const choicesOf = (schema) => schema.oneOf ?? schema.anyOf ?? [];
const literal = (value) => code(typeof value === 'string' && value ? value : JSON.stringify(value));

/** A JSON Schema's type in a few words. `link` renders the name of a schema that it refers to. */
export function typeOf(schema, link = code) {
  if (!isSchema(schema)) return 'any';
  const { $ref, type, format, items, minimum, maximum } = schema;
  if ($ref) return link($ref.split('/').at(-1));
  if ('const' in schema) return literal(schema.const);
  if (schema.enum) return schema.enum.map(literal).join(', ');
  if (!type) return [...new Set(choicesOf(schema).map((each) => typeOf(each, link)))].join(' or ') || 'any';
  const describe = (name) => {
    if (name === 'array')
      return isSchema(items) && typeOf(items) !== 'any'
        ? `list of (${typeOf(items, link)})`.replace(/\((\w+)\)$/, '$1')
        : 'list';
    if (name === 'string') return FORMATS[format] ?? format ?? name;
    if (minimum === undefined || !/integer|number/.test(name)) return name;
    return maximum === undefined || maximum > 1e15
      ? `${name} from ${minimum}`
      : `${name} ${minimum} to ${maximum}`;
  };
  return [type].flat().map(describe).join(' or ');
}

/** One row for each key, those of nested objects included. */
export function schemaTable(schema, { link, without = [] } = {}) {
  const rows = rowsOf(schema, '', link).filter(([key]) => !without.map(code).includes(key));
  return table(
    ['Key', 'Type', 'Required', 'Default', 'Meaning'],
    [...new Map(rows.map((row) => [row.join(), row])).values()],
  );
}

function rowsOf(schema, path, link) {
  if (!isSchema(schema)) return [];
  const { properties = {}, required = [], items, additionalProperties } = schema;
  const within = (key) => (path ? `${path}.${key}` : key);
  const own = Object.keys(properties).map((key) => code(within(key)));
  return [
    ...Object.entries(properties).flatMap(([key, value]) => [
      [
        code(within(key)),
        typeOf(value, link),
        required.includes(key) ? 'yes' : '',
        value.default === undefined ? '' : literal(value.default),
        prose(value.description),
      ],
      ...rowsOf(value, within(key), link),
    ]),
    ...rowsOf(items, `${path}[]`, link),
    ...rowsOf(additionalProperties, within('<name>'), link),
    ...choicesOf(schema).flatMap((choice) => rowsOf(choice, path, link)),
    // Keys that go with one value of another, such as those of each type of `auth`.
    ...(schema.allOf ?? []).flatMap(({ then }) =>
      rowsOf({ ...then, required: [] }, path, link).filter(([key]) => !own.includes(key)),
    ),
  ];
}
