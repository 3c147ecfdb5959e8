import { constants, type FileHandle, open, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { type Directory, PathFault, unlessAbsent } from '#connections/directory-client';
import { describeBytes, LIMITS } from '#documents/domain/limits';
import type { Json } from '#expression/json';
import { pause } from '#host/repeat';
import { digest } from '../digest.js';
import { type Content, type Format, type FormatConfig, formatOf } from './domain/formats.js';
import type { Row } from './domain/items.js';
import { lineAt, type Span } from './domain/rows.js';
import { Unreadable } from './domain/text.js';
import { type FoundFile, stampOf } from './listing.js';

/** Where the next row starts. `anchor` is a digest of the file's identity, its header and the bytes just before. */
export type Position = { offset: number; line: number; anchor: string };

/** The file is no longer the one that a position was taken in. */
export class Replaced extends Error {}

const WINDOW_BYTES = 64 * 1024;
const ANCHOR_BYTES = 256;
/** A last row without a line break is taken as whole once its file has been left alone for this long. */
export const SETTLED_MS = 1000;

/** Spares each page of a long file the study of its first rows. A version also stands for the config. */
const FORMATS = new LRUCache<string, Format>({ max: 32 });

/** Some bytes of a file, as text with one character for each. */
export async function readBytes(handle: FileHandle, from: number, length: number): Promise<string> {
  const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, from);
  return buffer.toString('latin1', 0, bytesRead);
}

/** Gives `read` the top of a file, and more of it if that was not enough to tell. */
export async function fromHead<T>(
  handle: FileHandle,
  read: (head: string, isLast: boolean) => T,
): Promise<T> {
  const head = await readBytes(handle, 0, WINDOW_BYTES);
  if (head.length < WINDOW_BYTES || (head.match(/[\r\n]+/g)?.length ?? 0) > 2)
    return read(head, head.length < WINDOW_BYTES);
  const longer = await readBytes(handle, 0, LIMITS.rowBytes);
  return read(longer, longer.length < LIMITS.rowBytes);
}

/** Waits until the file, as it was listed, is `ms` old. */
export async function untilAged({ changedAt }: FoundFile, ms: number, signal: AbortSignal): Promise<void> {
  const left = changedAt + ms - Date.now();
  if (left > 0) await pause(left, signal);
  signal.throwIfAborted();
}

/** Waits for the file to settle, and says whether it is then still as it was listed. */
export async function isAtRest({ root }: Directory, file: FoundFile, signal: AbortSignal): Promise<boolean> {
  await untilAged(file, SETTLED_MS, signal);
  const now = await stat(join(root, file.path), { bigint: true }).catch(unlessAbsent);
  return now !== undefined && stampOf(now) === file.stamp;
}

/** Reads the rows of one file, a window at a time. */
export class OpenFile {
  private constructor(
    private readonly handle: FileHandle,
    private readonly directory: Directory,
    private readonly file: FoundFile,
    private readonly format: Format | null,
    private readonly identity: string,
  ) {}

  /** Undefined if it is gone. Throws `Unreadable` if the file is at fault. */
  static async open(
    directory: Directory,
    file: FoundFile,
    config: FormatConfig,
  ): Promise<OpenFile | undefined> {
    if (!file.isFile)
      throw new Unreadable(
        "it is no regular file, or is a link that leads nowhere or outside the connection's folder",
      );
    const handle = await directory
      .locate(file.path)
      .then((path) => open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK))
      .catch((error: unknown) =>
        error instanceof PathFault ? Promise.reject(new Unreadable(error.message)) : unlessAbsent(error),
      );
    if (!handle) return undefined;
    try {
      const stats = await handle.stat({ bigint: true });
      const id = `${file.version} ${stampOf(stats)}`;
      const format =
        FORMATS.get(id) ?? (await fromHead(handle, (head, isLast) => formatOf(head, isLast, config)));
      if (format && stats.size > WINDOW_BYTES) FORMATS.set(id, format);
      return new OpenFile(handle, directory, file, format, `${stats.ino} ${format?.signature}`);
    } catch (error) {
      await handle.close();
      throw error;
    }
  }

  get hasHeader(): boolean {
    return this.format !== null;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.handle.close();
  }

  /** The next rows, from a position or from the top. `next` is null when there are no more for now. */
  async read(
    from: Position | null,
    limit: number,
    maxBytes: number,
    signal: AbortSignal,
  ): Promise<{ rows: Row[]; next: Position | null }> {
    const { format } = this;
    if (!format) return { rows: [], next: null };
    const offset = from?.offset ?? format.start;
    const base = Math.max(0, offset - ANCHOR_BYTES);
    const longest = LIMITS.rowBytes + WINDOW_BYTES;
    for (let length = WINDOW_BYTES; ; length = Math.min(4 * length, longest)) {
      // One read takes the anchor and the rows, so both are of the same version.
      const text = await readBytes(this.handle, base, length);
      if (from && from.anchor !== this.#anchor(text, offset - base)) throw new Replaced();
      const isAtEnd = text.length < length;
      let spans = spansOf(format, text, offset - base, false, limit, maxBytes);
      if (spans.length === 0 && isAtEnd && offset - base < text.length) {
        if (await isAtRest(this.directory, this.file, signal))
          spans = spansOf(format, text, offset - base, true, limit, maxBytes);
      }
      let line = from?.line ?? format.startLine;
      if (spans.length === 0 && !isAtEnd) {
        if (length === longest) return this.#passLongLine(offset, line, text.slice(offset - base, 1000));
        continue;
      }
      const rows: Row[] = [];
      format.read(text, spans).forEach((content, index) => {
        const { start, end, next, lines } = spans[index]!;
        if (content && end - start > LIMITS.rowBytes)
          content = tooLarge(content.text, 'payload' in content ? [content.payload] : content.guesses);
        if (content) rows.push(Object.assign(content, { line, start: base + start, end: base + next }));
        line += lines;
      });
      const end = spans.at(-1)?.next;
      const isDone = end === undefined || (isAtEnd && end === text.length);
      return { rows, next: isDone ? null : { offset: base + end, line, anchor: this.#anchor(text, end) } };
    }
  }

  async #passLongLine(start: number, line: number, text: string) {
    let offset = start + LIMITS.rowBytes;
    for (let rest: Span | null = null; !rest;) {
      const window = await readBytes(this.handle, offset, WINDOW_BYTES);
      rest = lineAt(window, 0, window.length < WINDOW_BYTES);
      // The last two bytes may be the start of a line break.
      offset += rest?.next ?? WINDOW_BYTES - 2;
    }
    const anchor = this.#anchor(
      await readBytes(this.handle, offset - ANCHOR_BYTES, ANCHOR_BYTES),
      ANCHOR_BYTES,
    );
    const row: Row = { ...tooLarge(text, []), line, start, end: offset };
    return { rows: [row], next: { offset, line: line + 1, anchor } };
  }

  #anchor(text: string, at: number): string {
    return digest(this.identity + text.slice(Math.max(0, at - ANCHOR_BYTES), at));
  }
}

function tooLarge(text: string, guesses: Json[]): Content {
  const fault = `it is larger than max_row_bytes (${describeBytes(LIMITS.rowBytes)})`;
  return { fault, code: 'row_too_large', text, guesses };
}

function spansOf(
  format: Format,
  text: string,
  from: number,
  isLast: boolean,
  limit: number,
  maxBytes: number,
): Span[] {
  const spans: Span[] = [];
  for (let at = from; at < text.length && spans.length < limit && at - from < maxBytes;) {
    const span = format.spanAt(text, at, isLast);
    if (!span) break;
    spans.push(span);
    at = span.next;
  }
  return spans;
}
