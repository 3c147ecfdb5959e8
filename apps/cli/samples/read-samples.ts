import { createReadStream } from 'node:fs';
import { isJsonObject, type Json, parseJson } from '#expression/json';
import { MalformedInput, type RawValue, ValueSplitter } from '#threads/domain/split-values';
import type { Chunks } from '../events/input.js';
import { Failure, unreadable } from '../failure.js';

const JSON_LINES = /\.(jsonl|ndjson)$/i;
const EVENT_KEYS = new Set(['type', 'data', 'key', 'id', 'op']);

export interface Samples {
  samples: Json[];
  /** Whether the input goes on after them. */
  more: boolean;
}

export async function readSamples(path: string, limit: number): Promise<Samples> {
  const file = path === '-' ? '<stdin>' : path;
  try {
    return await parseSamples(
      path === '-' ? process.stdin : createReadStream(path),
      limit,
      JSON_LINES.test(path),
    );
  } catch (error) {
    if (!(error instanceof MalformedInput)) throw unreadable(file, error);
    const code = 'invalid_samples';
    throw new Failure(code, 'Found a malformed sample.', {
      errors: [{ file, line: error.line, code, message: error.message }],
    });
  }
}

/**
 * Takes JSON Lines, an array, or the `--json` output of `samples` or `preview`. With `asLines`, a lone
 * array is one payload. It stops reading once it has enough, so a large export costs nothing.
 */
export async function parseSamples(chunks: Chunks, limit: number, asLines: boolean): Promise<Samples> {
  const values = (await firstValues(chunks, limit + 1)).map(parse);
  const [first] = values;
  const all = values.length === 1 && first !== undefined ? unwrapped(first, asLines) : values;
  return { samples: all.slice(0, limit), more: all.length > limit };
}

/** Whether these are whole events, as `emit` takes them, in place of their payloads. */
export function lookLikeEvents(samples: Json[]): boolean {
  const isEvent = (sample: Json) =>
    isJsonObject(sample) && 'data' in sample && Object.keys(sample).every((key) => EVENT_KEYS.has(key));
  return samples.length > 0 && samples.every(isEvent);
}

async function firstValues(chunks: Chunks, count: number): Promise<RawValue[]> {
  const splitter = new ValueSplitter({ opensArrays: false });
  let values: RawValue[] = [];
  for await (const chunk of chunks) {
    values = values.concat(splitter.push(chunk));
    if (values.length >= count) return values.slice(0, count);
  }
  return values.concat(splitter.end());
}

function parse({ text, line }: RawValue): Json {
  try {
    return parseJson(text);
  } catch {
    throw new MalformedInput(line, 'not valid JSON');
  }
}

function unwrapped(value: Json, asLines: boolean): Json[] {
  if (Array.isArray(value) && !asLines) return value;
  const isAnswer = isJsonObject(value) && ('output_schema' in value || 'suggested_map' in value);
  return isAnswer && Array.isArray(value.samples) ? value.samples : [value];
}
