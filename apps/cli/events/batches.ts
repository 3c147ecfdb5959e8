import { LIMITS } from '#documents/domain/limits';
import { type RawValue, ValueSplitter } from '#threads/domain/split-values';
import type { Chunks } from './input.js';

/** What one request carries. */
export interface Batch {
  /** The events' texts, with a line break after each. */
  body: Buffer;
  /** The input line on which each event starts. */
  lines: number[];
}

/** Large enough that a request's fixed costs vanish, and far below the server's limit of 32 MiB. */
const BATCH_CHARACTERS = 2 * 1024 * 1024;
const NEWLINE = 0x0a;

/** Wrapping a value takes one of the levels that the server allows. */
const splitterFor = (wrapped: boolean) =>
  new ValueSplitter({ maxDepth: LIMITS.jsonDepth - (wrapped ? 1 : 0) });

/** The values that each chunk completes. */
export async function* valuesOf(
  chunks: Chunks,
  wrapped: boolean,
  onRead?: (bytes: number) => void,
): AsyncGenerator<RawValue[]> {
  const splitter = splitterFor(wrapped);
  let bytes = 0;
  for await (const chunk of chunks) {
    yield splitter.push(chunk);
    onRead?.((bytes += chunk.length));
  }
  yield splitter.end();
}

/** The same, but a line that cannot be split does not take the earlier lines of its chunk with it. */
export async function* valuesUpToFault(chunks: Chunks, wrapped: boolean): AsyncGenerator<RawValue[]> {
  const splitter = splitterFor(wrapped);
  for await (const chunk of chunks) {
    const byLine: RawValue[][] = [];
    try {
      for (let start = 0, end = 0; start < chunk.length; start = end) {
        end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
        byLine.push(splitter.push(chunk.subarray(start, end)));
      }
    } finally {
      yield byLine.flat();
    }
  }
  yield splitter.end();
}

/** Packs events in order. When `eager`, no event waits for a later group, or is held back by a bad one. */
export async function* batchesOf(
  groups: AsyncIterable<RawValue[]>,
  textOf: (value: RawValue) => string,
  eager = false,
): AsyncGenerator<Batch> {
  let text = '';
  let lines: number[] = [];
  const take = (): Batch => {
    const batch = { body: Buffer.from(text), lines };
    [text, lines] = ['', []];
    return batch;
  };
  for await (const values of groups) {
    try {
      for (const value of values) {
        const event = textOf(value);
        if (lines.length > 0 && text.length + event.length > BATCH_CHARACTERS) yield take();
        text += `${event}\n`;
        lines.push(value.line);
      }
    } finally {
      if (eager && lines.length > 0) yield take();
    }
  }
  if (lines.length > 0) yield take();
}
