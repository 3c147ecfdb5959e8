import { Document, Scalar, type ScalarTag, visit } from 'yaml';
import { ExactNumber, type Json, stringifyJson } from '#expression/json';
import { inertLines } from '../terminal/inert.js';

const EXACT_NUMBER: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  identify: (value) => value instanceof ExactNumber,
  resolve: (text) => text,
  stringify: ({ value }) => stringifyJson(value as Json),
};

/** YAML that reads back as the same value. */
export function yamlView(value: Json): string[] {
  const document = new Document(value, { customTags: [EXACT_NUMBER], aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_key, node) {
      // Only double quotes give the escapes of `inert` their meaning.
      if (typeof node.value === 'string' && inertLines(node.value) !== node.value)
        node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return inertLines(document.toString({ lineWidth: 0 }))
    .replace(/\n$/, '')
    .split('\n');
}
