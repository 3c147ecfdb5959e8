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

/** The values that each chunk completes. Wrapping a value takes one of the levels that the server allows. */
export async function* valuesOf(
  chunks: Chunks,
  wrapped: boolean,
  onRead?: (bytes: number) => void,
): AsyncGenerator<RawValue[]> {
  const splitter = new ValueSplitter({ maxDepth: LIMITS.jsonDepth - (wrapped ? 1 : 0) });
  let bytes = 0;
  for await (const chunk of chunks) {
    yield splitter.push(chunk);
    onRead?.((bytes += chunk.length));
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
