import { Failure } from './error.js';

export const OPEN = '${{';

/** Literal text, or the source of an expression. */
export type Segment = string | { source: string };

/** Cuts text at each `${{ … }}`. Empty literal parts are left out. */
export function splitTemplate(text: string): Segment[] {
  const segments: Segment[] = [];
  let from = 0;
  for (let open = text.indexOf(OPEN); open >= 0; open = text.indexOf(OPEN, from)) {
    const close = findClose(text, open);
    segments.push(text.slice(from, open), { source: text.slice(open + OPEN.length, close).trim() });
    from = close + 2;
  }
  return [...segments, text.slice(from)].filter((segment) => segment !== '');
}

/** The source of the only expression, if nothing but white space stands around it. */
export function loneSource(segments: Segment[]): string | undefined {
  const [first, ...others] = segments.filter((segment) => typeof segment !== 'string' || segment.trim());
  return typeof first === 'object' && others.length === 0 ? first.source : undefined;
}

/** The first `}}` outside every string and map literal. It also ends a comment. */
function findClose(text: string, open: number): number {
  let depth = 0;
  let inComment = false;
  for (let at = open + OPEN.length; at < text.length; at++) {
    const character = text[at];
    if (depth === 0 && text.startsWith('}}', at)) return at;
    if (inComment) inComment = character !== '\n';
    else if (text.startsWith('//', at)) inComment = true;
    else if (character === '{') depth++;
    else if (character === '}') depth = Math.max(0, depth - 1);
    else if (character === '"' || character === "'") at = endOfString(text, at, character);
  }
  const advice = `close its quotes and braces and end it with }}, or write ${OPEN} '${OPEN}' }} for the text itself`;
  throw new Failure(`${OPEN} is never closed`, advice, { input: text, pos: open });
}

/** The position of the last closing quote. As in the parser, a backslash skips a character in raw strings too. */
function endOfString(text: string, start: number, quote: string): number {
  const delimiter = text.startsWith(quote.repeat(3), start) ? quote.repeat(3) : quote;
  let at = start + delimiter.length;
  while (at < text.length && !text.startsWith(delimiter, at)) at += text[at] === '\\' ? 2 : 1;
  return at + delimiter.length - 1;
}
