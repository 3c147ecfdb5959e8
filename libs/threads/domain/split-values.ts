import { describeBytes, LIMITS } from '#documents/domain/limits';

export interface RawValue {
  text: string;
  /** Where the value starts, from 1. */
  line: number;
}

export class MalformedInput extends Error {
  constructor(
    readonly line: number,
    message: string,
    readonly code = 'invalid_event',
  ) {
    super(message);
  }
}

const [TAB, NEWLINE, RETURN, SPACE, QUOTE, COMMA] = [9, 10, 13, 32, 34, 44];
const [OPEN_ARRAY, BACKSLASH, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [91, 92, 93, 123, 125];

const STRING = String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"`;
const BETWEEN = String.raw`[^"{}[\]\n]*`;
const nested = (levels: number): string =>
  `[{[]${BETWEEN}(?:(?:${STRING}${levels > 1 ? `|${nested(levels - 1)}` : ''})${BETWEEN})*[}\\]]`;
/** An object or array on one line, less deep than any limit may be. Matching it takes 0.5 µs for an event, and scanning 1.2. */
const USUAL_VALUE = new RegExp(nested(8), 'y');
/** In a much longer chunk, one value could overflow the matcher's stack. */
const MATCHED_LENGTH = 2 ** 21;

/** What may come next, between values. */
type Expect = 'top' | 'first element' | 'element' | 'comma';

/**
 * Cuts a byte stream of one JSON value, an array, JSON Lines or values one after another into the texts
 * of the single values. It only finds their edges, so a body is never held as one tree, and each value
 * keeps its exact text. Whether a value is valid JSON is for its parser to say.
 */
export class ValueSplitter {
  /** Unless it opens arrays: the commas and opening brackets so far, which is about how many parts parsing would make. */
  members = 0;
  readonly #decoder = new TextDecoder('utf-8', { fatal: true });
  readonly #maxDepth: number;
  readonly #opensArrays: boolean;
  #expect: Expect = 'top';
  #line = 1;
  #arrayLine = 0;
  /** The value that is being read: its first line (0 between values), and its text from earlier chunks. */
  #valueLine = 0;
  #head = '';
  #depth = 0;
  #inString = false;
  #escaped = false;

  constructor({ opensArrays = true, maxDepth = LIMITS.jsonDepth } = {}) {
    this.#opensArrays = opensArrays;
    this.#maxDepth = maxDepth;
  }

  /** What has come so far of a value that is not yet closed. */
  get unfinished(): RawValue {
    return { text: this.#head, line: this.#valueLine };
  }

  push(chunk: Uint8Array): RawValue[] {
    return this.#scan(this.#decode(chunk));
  }

  end(): RawValue[] {
    this.#decode(undefined);
    if (this.#depth > 0 || this.#inString) {
      throw new MalformedInput(this.#valueLine, 'the JSON value that starts here is never closed');
    }
    const values = this.#scan(' ');
    if (this.#expect !== 'top') {
      throw new MalformedInput(this.#arrayLine, 'the array that starts here is never closed');
    }
    return values;
  }

  #decode(chunk: Uint8Array | undefined): string {
    try {
      return this.#decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      const before = new TextDecoder().decode(chunk).split('\uFFFD', 1).join('');
      throw new MalformedInput(this.#line + before.split('\n').length - 1, 'the text is not UTF-8');
    }
  }

  #scan(text: string): RawValue[] {
    const values: RawValue[] = [];
    let at = 0;
    while (at < text.length) {
      if (this.#valueLine === 0 && !this.#startsValue(text.charCodeAt(at))) {
        at += 1;
        continue;
      }
      const end = this.#endOfValue(text, at);
      if (end < 0) {
        this.#keepHead(text.slice(at));
        break;
      }
      values.push({ text: this.#head + text.slice(at, end), line: this.#valueLine });
      this.#head = '';
      this.#valueLine = 0;
      if (this.#expect !== 'top') this.#expect = 'comma';
      at = end;
    }
    return values;
  }

  #keepHead(text: string): void {
    this.#head += text;
    if (this.#head.length > LIMITS.requestBytes) {
      const limit = describeBytes(LIMITS.requestBytes);
      const message = `the JSON value that starts here is not closed within ${limit}`;
      throw new MalformedInput(this.#valueLine, message, 'row_too_large');
    }
  }

  /** Takes one character between values. */
  #startsValue(code: number): boolean {
    const expect = this.#expect;
    if (code === NEWLINE) this.#line += 1;
    if (isSpace(code)) return false;
    if (code === OPEN_ARRAY && expect === 'top' && this.#opensArrays) {
      this.#expect = 'first element';
      this.#arrayLine = this.#line;
    } else if (code === CLOSE_ARRAY && (expect === 'first element' || expect === 'comma')) {
      this.#expect = 'top';
    } else if (code === COMMA && expect === 'comma') {
      this.#expect = 'element';
    } else if (expect === 'comma' || isDelimiter(code)) {
      const wanted = expect === 'comma' ? '"," or "]"' : 'a JSON value';
      throw new MalformedInput(this.#line, `expected ${wanted}, not "${String.fromCharCode(code)}"`);
    } else {
      this.#valueLine = this.#line;
      return true;
    }
    return false;
  }

  /** The index just past the current value, or -1 if it goes on in the next chunk. */
  #endOfValue(text: string, from: number): number {
    USUAL_VALUE.lastIndex = from;
    const mayMatch = this.#opensArrays && this.#head === '' && text.length <= MATCHED_LENGTH;
    if (mayMatch && USUAL_VALUE.test(text)) return USUAL_VALUE.lastIndex;
    let depth = this.#depth;
    let inString = this.#inString;
    let at = this.#escaped ? from + 1 : from;
    let end = -1;
    for (; at < text.length && end < 0; at++) {
      const code = inString ? QUOTE : text.charCodeAt(at);
      if (code === QUOTE) {
        at = endOfString(text, inString ? at : at + 1);
        inString = at >= text.length;
        if (inString) break;
        if (text.charCodeAt(at) === NEWLINE) throw new MalformedInput(this.#line, 'a string is not closed');
        if (depth === 0) end = at + 1;
      } else if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
        this.members += 1;
        if (++depth > this.#maxDepth) {
          const message = `the JSON is nested deeper than max_json_depth, the limit of ${this.#maxDepth}`;
          throw new MalformedInput(this.#line, message, 'json_too_deep');
        }
      } else if (depth === 0) {
        if (isSpace(code) || isDelimiter(code)) end = at;
      } else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) {
        if (--depth === 0) end = at + 1;
      } else if (code === COMMA) this.members += 1;
      else if (code === NEWLINE) this.#line += 1;
    }
    this.#depth = depth;
    this.#inString = inString;
    this.#escaped = at > text.length;
    return end;
  }
}

/** The index of the next quote or line break that is not escaped. It is one past the length if the text ends in mid-escape. */
function endOfString(text: string, from: number): number {
  let at = from;
  for (; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE || code === NEWLINE) break;
    if (code === BACKSLASH) at++;
  }
  return at;
}

function isSpace(code: number): boolean {
  return code === SPACE || code === NEWLINE || code === RETURN || code === TAB;
}

function isDelimiter(code: number): boolean {
  return code === COMMA || code === CLOSE_ARRAY || code === CLOSE_OBJECT;
}
