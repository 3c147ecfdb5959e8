import { Document, type ScalarTag } from 'yaml';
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
  return new Document(value, { customTags: [EXACT_NUMBER], aliasDuplicateObjects: false });
}
