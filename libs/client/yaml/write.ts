import { Document, Scalar, type ScalarTag, visit } from 'yaml';
import { ExactNumber, type Json, stringifyJson } from '#expression/json';

const EXACT_NUMBER: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  identify: (value) => value instanceof ExactNumber,
  resolve: (text) => text,
  stringify: ({ value }) => stringifyJson(value as Json),
};

/** A tree whose text reads back as the same value. */
export function yamlTreeOf(value: Json): Document {
  const tree = new Document(value, { customTags: [EXACT_NUMBER], aliasDuplicateObjects: false });
  visit(tree, {
    Scalar(place, node) {
      // Without quotes, this key would be read as a merge.
      if (place === 'key' && node.value === '<<') node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return tree;
}
