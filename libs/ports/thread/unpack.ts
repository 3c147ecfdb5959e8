import type { StreamMessage } from '#bus/stream-reader';
import { excerpt } from '#documents/domain/wording';
import { type Json, type JsonObject, parseJson } from '#expression/json';
import type { SourceItem } from '#plugin/source';
import { nanosecondsToMs } from '#threads/domain/cursor';
import { readEvent, type ThreadEvent } from '#threads/domain/event';
import { MalformedInput, type RawValue, ValueSplitter } from '#threads/domain/split-values';
import type { Thread } from '#threads/threads';

/** A message cut into its events. */
export interface Unpacked {
  seq: number;
  time: string;
  /** What the change ids of its events start with. */
  prefix: string;
  /** The size of each event, in bytes. */
  sizes: number[];
  parse(offset: number): SourceItem;
}

const MOST_EVENTS = 200_000;
const NEWLINE = 10;
export const KEPT_OF_MALFORMED = 64 * 1024;

export function frame({ seq, time, traceparent: ofAll }: StreamMessage) {
  const prefix = `${BigInt(time).toString(36)}-${seq}-`;
  const occurredAt = new Date(nanosecondsToMs(time)).toISOString();
  const toItem = (
    { id, key, op, type, data, traceparent = ofAll }: ThreadEvent,
    offset: number,
  ): SourceItem => {
    return {
      change: prefix + offset,
      id,
      key,
      op,
      type,
      occurredAt,
      payload: data,
      fault: undefined,
      traceparent,
    };
  };
  return { seq, time, prefix, toItem };
}

/** Intake has checked these. Decoding line by line spares the heap one large string for each message. */
export function unpackLines(message: StreamMessage): Unpacked {
  const { data } = message;
  const starts: number[] = [];
  const sizes: number[] = [];
  for (let start = 0, end = 0; end < data.length; start = end + 1) {
    end = data.indexOf(NEWLINE, start);
    if (end < 0) end = data.length;
    starts.push(start);
    sizes.push(end - start);
  }
  const { toItem, ...place } = frame(message);
  const parse = (offset: number) => {
    const text = data.toString('utf8', starts[offset], starts[offset]! + sizes[offset]!);
    return toItem(readEvent(parseJson(text) as JsonObject), offset);
  };
  return { ...place, sizes, parse };
}

function splitMessage(data: Buffer): RawValue[] {
  const [splitter, values] = [new ValueSplitter(), [] as RawValue[]];
  for (let at = 0; at < data.length; at += 65_536) {
    if (values.push(...splitter.push(data.subarray(at, at + 65_536))) <= MOST_EVENTS) continue;
    throw new MalformedInput(1, `a message may hold at most ${MOST_EVENTS} events`, 'row_too_large');
  }
  return values.concat(splitter.end());
}

/** Anyone may have published these, so each is checked, and a bad one becomes an item with a fault. */
export function unpackPublished(message: StreamMessage, thread: Thread): Unpacked {
  const { seq, time, prefix, toItem } = frame(message);
  const malformed = (error: unknown, offset: number, payload: Json): SourceItem => {
    if (!(error instanceof MalformedInput)) throw error;
    const code = error.code === 'invalid_event' ? 'malformed_event' : error.code;
    const place = `thread "${thread.name}", message ${seq}, event ${offset + 1}`;
    const fault = { code, message: `In ${place}: ${error.message}` };
    return { ...toItem({ id: null, key: null, op: 'upsert', type: null, data: payload }, offset), fault };
  };
  try {
    const values = splitMessage(message.data);
    const isArray = message.data.toString('utf8', 0, 1024).trimStart().startsWith('[');
    if (!isArray && (values.length === 0 || values.some(({ text }) => !text.startsWith('{')))) {
      throw new MalformedInput(1, 'the message is not JSON for an event or an array of events');
    }
    const parse = (offset: number) => {
      const raw = values[offset]!;
      try {
        const event = readEvent(parseJson(thread.check(raw).text) as JsonObject);
        if (values.length === 1) event.id ??= message.id;
        return toItem(event, offset);
      } catch (error) {
        return malformed(error, offset, excerpt(raw.text, KEPT_OF_MALFORMED));
      }
    };
    return { seq, time, prefix, sizes: values.map(({ text }) => Buffer.byteLength(text)), parse };
  } catch (error) {
    const text = message.data.toString('utf8', 0, KEPT_OF_MALFORMED);
    return { seq, time, prefix, sizes: [text.length], parse: () => malformed(error, 0, text) };
  }
}
