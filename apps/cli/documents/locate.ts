import { isMap } from 'yaml';
import type { DocumentFinding } from '#client/answers';
import { childOf, offsetOf } from '#client/yaml/locate';
import { describePath } from '#documents/domain/finding';
import type { Finding } from '../failure.js';
import type { ParsedDocument } from './parse.js';

const LONGEST_EXCERPT = 160;

/** Gives a server's finding its place in the file. For a missing key, that is the mapping that lacks it. */
export function locate(document: ParsedDocument, { path, code, message }: DocumentFinding): Finding {
  const offset = offsetOf(document, { path, code });
  const { line, col: column } = document.lines.linePos(offset);
  const excerpt = excerptOf(document, offset - column + 1);
  return {
    file: document.source.file,
    line,
    column,
    code,
    message,
    ...(path.length > 0 && { path: describePath(path) }),
    ...(excerpt !== undefined && { excerpt }),
  };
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
