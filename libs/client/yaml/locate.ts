import { isAlias, isMap, isNode, isScalar, isSeq, type Node } from 'yaml';
import type { DocumentFinding } from '../answers.js';
import { type ReadDocument, startOf } from './read.js';

/** A finding's place in its document's text. For a missing key, that is the mapping that lacks it. */
export function offsetOf(
  { root, tree }: ReadDocument,
  { path, code }: Pick<DocumentFinding, 'path' | 'code'>,
): number {
  let node: unknown = root;
  let offset = startOf(root);
  for (const step of path) {
    if (isAlias(node)) node = node.resolve(tree);
    const child = childOf(node, step);
    if (!child) return offset;
    offset = startOf(child.key);
    node = child.value;
  }
  return code !== 'unknown_key' && isScalar(node) && node.source ? startOf(node) : offset;
}

export function childOf(node: unknown, step: string | number): { key: Node; value: unknown } | undefined {
  if (isSeq(node)) {
    const item = node.items[Number(step)];
    return isNode(item) ? { key: item, value: item } : undefined;
  }
  const pair = isMap(node)
    ? node.items.find(({ key }) => isScalar(key) && key.value === String(step))
    : undefined;
  return pair && isNode(pair.key) ? { key: pair.key, value: pair.value } : undefined;
}
