import { declaredKeys } from '../../dist/apps/cli/views/schema-keys.js';
import { code, prose, table } from './markdown.js';

const FORMATS = { 'pawl-name': 'name', 'pawl-duration': 'duration' };

const isSchema = (value) => typeof value === 'object' && value !== null;
const choicesOf = (schema) => schema.oneOf ?? schema.anyOf ?? [];
const literal = (value) => code(typeof value === 'string' && value.trim() ? value : JSON.stringify(value));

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
  const rows = declaredKeys(schema)
    .filter(({ name }) => !without.includes(name))
    .map(({ name, required, schema: own }) => [
      code(name),
      typeOf(own, link),
      required ? 'yes' : '',
      own.default === undefined ? '' : literal(own.default),
      prose(own.description),
    ]);
  return table(
    ['Key', 'Type', 'Required', 'Default', 'Meaning'],
    [...new Map(rows.map((row) => [row.join(), row])).values()],
  );
}
