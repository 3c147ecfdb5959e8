import type { StreamMessage } from '#bus/stream-reader';
import { excerpt } from '#documents/domain/wording';
import { type Json, type JsonObject, parseJson } from '#expression/json';
import type { SourceItem } from '#plugin/source';
import { nanosecondsToMs } from '#threads/domain/cursor';
import { readEvent, type ThreadEvent } from '#threads/domain/event';
import { MalformedInput, splitValues } from '#threads/domain/split-values';
import type { Thread } from '#threads/threads';

/** A message cut into its events, which are parsed only when a page takes them. */
export interface Unpacked {
  seq: number;
  time: string;
  texts: string[];
  itemAt(offset: number): SourceItem;
}

const KEPT_OF_MALFORMED = 64 * 1024;

function itemMaker({ seq, time }: StreamMessage) {
  const prefix = `${BigInt(time).toString(36)}-${seq}-`;
  const occurredAt = new Date(nanosecondsToMs(time)).toISOString();
  return ({ id, key, op, type, data }: ThreadEvent, offset: number): SourceItem => {
    return { change: prefix + offset, id, key, op, type, occurredAt, payload: data, fault: undefined };
  };
}

/** Intake has checked these. */
export function unpackLines(message: StreamMessage): Unpacked {
  const texts = message.data.toString().split('\n');
  const toItem = itemMaker(message);
  const itemAt = (offset: number) => toItem(readEvent(parseJson(texts[offset]!) as JsonObject), offset);
  return { seq: message.seq, time: message.time, texts, itemAt };
}

/** Anyone may have published these, so each is checked, and a bad one becomes an item with a fault. */
export function unpackPublished(message: StreamMessage, thread: Thread): Unpacked {
  const { seq, time } = message;
  const toItem = itemMaker(message);
  const malformed = (error: unknown, offset: number, payload: Json): SourceItem => {
    if (!(error instanceof MalformedInput)) throw error;
    const code = error.code === 'invalid_event' ? 'malformed_event' : error.code;
    const place = `thread "${thread.name}", message ${seq}, event ${offset + 1}`;
    const fault = { code, message: `In ${place}: ${error.message}` };
    return { ...toItem({ id: null, key: null, op: 'upsert', type: null, data: payload }, offset), fault };
  };
  try {
    const values = splitValues(message.data);
    const isArray = message.data.toString('utf8', 0, 1024).trimStart().startsWith('[');
    if (!isArray && (values.length === 0 || values.some(({ text }) => !text.startsWith('{')))) {
      throw new MalformedInput(1, 'the message is not JSON for an event or an array of events');
    }
    const itemAt = (offset: number) => {
      const raw = values[offset]!;
      try {
        const event = thread.check(raw);
        if (values.length === 1) event.id ??= message.id;
        return toItem(event, offset);
      } catch (error) {
        return malformed(error, offset, excerpt(raw.text, KEPT_OF_MALFORMED));
      }
    };
    return { seq, time, texts: values.map(({ text }) => text), itemAt };
  } catch (error) {
    const text = message.data.toString('utf8', 0, KEPT_OF_MALFORMED);
    return { seq, time, texts: [text], itemAt: () => malformed(error, 0, text) };
  }
}
