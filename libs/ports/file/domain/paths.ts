import { quote } from '#documents/domain/wording';
import { type Outcome, refused } from '#plugin/outcome';
import type { WriteItem } from '#plugin/sink';
import { compileItemTemplate } from '../../item-template.js';

/** The usual limit of 255, less the room that the name of a file's journal takes. */
const NAME_BYTES = 240;
const PATH_BYTES = 2048;

/** Percent-encodes what would end a name or hide the file. `.` and `..` are left, to be refused. */
function encodeName(text: string): string {
  const escape = (found: string) => (found === '.' ? '%2E' : encodeURIComponent(found));
  return text.toWellFormed().replaceAll(/[/\\%\p{Cc}]|^\.(?!\.?$)/gu, escape);
}

/** What is wrong with a path or a pattern, if anything is. */
export function pathFault(path: string): string | undefined {
  const names = path.replace(/^\.\//, '').split('/');
  if (path.startsWith('/') || names.includes('..') || path.includes('\0'))
    return "must stay within the connection's folder";
  if (names.includes('') || names.includes('.')) return 'must not have a part that is empty or "."';
  if (Buffer.byteLength(path) > PATH_BYTES || names.some((name) => Buffer.byteLength(name) > NAME_BYTES)) {
    return `must not be longer than ${PATH_BYTES} bytes, or have a part longer than ${NAME_BYTES}`;
  }
  return undefined;
}

export function pathMaker(template: string): (item: WriteItem) => string | Outcome {
  const render = compileItemTemplate('path', template.replace(/^\.\//, ''), encodeName);
  return (item) => {
    const path = render(item);
    if (typeof path !== 'string') return path;
    const fault = pathFault(`./${path}`);
    return fault ? refused('invalid_path', `The path ${quote(path)} ${fault}`) : path;
  };
}
