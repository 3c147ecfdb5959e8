import { type Link, retryingAfresh, type StreamMessage, StreamReader } from '#bus/stream-reader';
import type { NatsClient } from '#connections/nats-client';
import type { Json } from '#expression/json';
import type { Page, PageItem, Pull, Pullable, SourceItem } from '#plugin/source';
import { toNanoseconds } from '#threads/domain/cursor';
import { readJson } from '../read-json.js';
import { frame, KEPT_OF_MALFORMED } from '../thread/unpack.js';
import { assertNothingLost, assertSameStream, type Place, readableStream } from './stream-state.js';

/** Reads a user's stream, in which sequences may be missing for good reasons: a filter, or single deletes. */
export class MessageReader implements Pullable {
  #open: { reader: StreamReader; place: Place } | undefined;

  constructor(
    private readonly client: NatsClient,
    private readonly stream: string,
    private readonly subject: string | undefined,
  ) {}

  get isOpen(): boolean {
    return this.#open !== undefined;
  }

  pull(pull: Pull): Promise<Page> {
    return retryingAfresh(this, pull.signal, () =>
      this.client.use('source_down', (link) => this.#read(link, pull)),
    );
  }

  close(): Promise<void> {
    this.#open?.reader.close();
    this.#open = undefined;
    return Promise.resolve();
  }

  async #read(link: Link, { cursor, limit, maxBytes, waitMs, signal }: Pull): Promise<Page> {
    const open = await this.#seek(link, cursor);
    const { reader, place } = open;
    const before = await readableStream(link, this.stream);
    let messages = await reader.fetch(limit, maxBytes, signal);
    const isDrained = messages.length === 0;
    if (isDrained && waitMs > 0) messages = await reader.wait(waitMs, signal);
    const last = messages.at(-1);
    if (last) open.place = { ...place, seq: last.seq, time: last.time };
    else if (before.state.last_seq > place.seq) {
      // Passing over the other subjects keeps their expiry from looking like a loss.
      const { last_seq: seq, last_ts, messages: held } = before.state;
      open.place = { ...place, seq, time: held > 0 ? toNanoseconds(last_ts) : null };
    }
    if (open.place.seq - place.seq > messages.length) {
      const now = await readableStream(link, this.stream);
      let read = place;
      for (const { seq, time } of messages) if (seq === read.seq + 1) read = { ...place, seq, time };
      assertNothingLost(now, read);
    }
    return {
      items: messages.map((message) => this.#toItem(message)),
      cursor: open.place,
      more: (last?.pending ?? 0) > 0,
    };
  }

  async #seek(link: Link, cursor: Json) {
    const from = cursor as Place | { since: number } | null;
    const isPlace = from !== null && 'seq' in from;
    const at = this.#open?.place;
    if (isPlace && from.seq === at?.seq && from.time === at.time) return this.#open!;
    await this.close();
    const info = await readableStream(link, this.stream);
    const { created, state } = info;
    if (isPlace) await assertSameStream(link, info, from);
    const isPastEnd = !isPlace && from !== null && from.since > Date.parse(state.last_ts);
    const start = isPlace
      ? from.seq + 1
      : from === null
        ? 1
        : isPastEnd
          ? state.last_seq + 1
          : new Date(from.since);
    const reader = await StreamReader.open(link, this.stream, start, this.subject);
    const seq = Math.max(reader.startedAfter, state.first_seq - 1);
    return (this.#open = { reader, place: isPlace ? { ...from, created } : { seq, time: null, created } });
  }

  #toItem(message: StreamMessage): PageItem {
    const { prefix, toItem } = frame(message);
    const { id, subject: type, data, seq } = message;
    const item = (payload: Json) => toItem({ id, key: null, op: 'upsert', type, data: payload }, 0);
    const load = (): SourceItem => {
      const read = readJson(data);
      if ('value' in read) return item(read.value);
      const code = read.code ?? 'malformed_event';
      const fault = { code, message: `In stream "${this.stream}", message ${seq}: ${read.message}` };
      return { ...item(data.toString('utf8', 0, KEPT_OF_MALFORMED)), fault };
    };
    return { change: `${prefix}0`, load };
  }
}
