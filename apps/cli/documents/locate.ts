import { isAlias, isMap, isNode, isScalar, isSeq, type Node } from 'yaml';
import type { DocumentFinding } from '#client/answers';
import type { Finding } from '../failure.js';
import { pathText } from '../terminal/format.js';
import { type ParsedDocument, startOf } from './parse.js';

const LONGEST_EXCERPT = 160;

/** Gives a server's finding its place in the file. For a missing key, that is the mapping that lacks it. */
export function locate(document: ParsedDocument, { path, code, message }: DocumentFinding): Finding {
  const offset = offsetOf(document, path, code === 'unknown_key');
  const { line, col: column } = document.lines.linePos(offset);
  const excerpt = excerptOf(document, offset - column + 1);
  return {
    file: document.source.file,
    line,
    column,
    code,
    message,
    ...(path.length > 0 && { path: pathText(path) }),
    ...(excerpt !== undefined && { excerpt }),
  };
}

function offsetOf({ root, tree }: ParsedDocument, path: DocumentFinding['path'], atKey: boolean): number {
  let node: unknown = root;
  let offset = startOf(root);
  for (const step of path) {
    if (isAlias(node)) node = node.resolve(tree);
    const child = childOf(node, step);
    if (!child) return offset;
    offset = startOf(child.key);
    node = child.value;
  }
  return !atKey && isScalar(node) && node.source ? startOf(node) : offset;
}

function childOf(node: unknown, step: string | number): { key: Node; value: unknown } | undefined {
  if (isSeq(node)) {
    const item = node.items[Number(step)];
    return isNode(item) ? { key: item, value: item } : undefined;
  }
  const pair = isMap(node)
    ? node.items.find(({ key }) => isScalar(key) && key.value === String(step))
    : undefined;
  return pair && isNode(pair.key) ? { key: pair.key, value: pair.value } : undefined;
}

/** Secrets can be written almost anywhere, so only a line that lies wholly within `transform` is quoted. */
function excerptOf({ root, source }: ParsedDocument, lineStart: number): string | undefined {
  const transform = childOf(root, 'transform')?.value;
  if (!isMap(transform) || !transform.range) return undefined;
  const [line = ''] = source.text.slice(lineStart, lineStart + LONGEST_EXCERPT + 1).split(/[\r\n]/, 1);
  const [start, end] = transform.range;
  const within = lineStart + line.search(/\S/) >= start && lineStart + line.trimEnd().length <= end;
  return within && line.length <= LONGEST_EXCERPT ? line : undefined;
}
