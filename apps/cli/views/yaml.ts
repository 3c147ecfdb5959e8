import { Scalar, visit } from 'yaml';
import { yamlTreeOf } from '#client/yaml/write';
import type { Json } from '#expression/json';
import { inertLines } from '../terminal/inert.js';

/** YAML that reads back as the same value. */
export function yamlView(value: Json): string[] {
  const document = yamlTreeOf(value);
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
