import { JetStreamApiCodes } from '@nats-io/jetstream';
import { isJetStreamError } from '#bus/bus';
import { retryingAfresh, type StreamMessage, StreamReader } from '#bus/stream-reader';
import { subjects } from '#bus/subjects';
import { DriveFault } from '#plugin/outcome';
import type { Page, PageItem, Pull, Pullable, SourceItem } from '#plugin/source';
import { asThreadCursor, isSameCursor, nanosecondsToMs, type ThreadCursor } from '#threads/domain/cursor';
import { notePublishedIds } from '#threads/store/ids';
import { streamOf, threadState } from '#threads/store/streams';
import type { Threads } from '#threads/threads';
import { type Unpacked, unpackLines, unpackPublished } from './unpack.js';

class ThreadItem implements PageItem {
  constructor(
    private readonly message: Unpacked,
    private readonly offset: number,
    private readonly type: string | undefined,
  ) {}

  get change(): string {
    return this.message.prefix + this.offset;
  }

  /** A delete without a type names a record of the whole thread, so every reader gets it. */
  load(): SourceItem | null {
    const item = this.message.parse(this.offset);
    const isForAll = item.type === null && (item.op === 'delete' || item.fault !== undefined);
    return this.type === undefined || item.type === this.type || isForAll ? item : null;
  }
}

/** Reads a thread from a cursor, and proves as it goes that no event is missing. */
export class ThreadReader implements Pullable {
  #stream: StreamReader | undefined;
  /** Where the next event of `#buffer` lies. */
  #cursor = asThreadCursor(null);
  #buffer: Unpacked[] = [];
  /** The last message that was fetched, or null before the cursor has been checked against the stream. */
  #fetchedSeq: number | null = null;
  #pending = 0;

  constructor(
    private readonly threads: Threads,
    private readonly name: string,
    private readonly type: string | undefined,
  ) {}

  get isOpen(): boolean {
    return this.#stream !== undefined;
  }

  pull(pull: Pull): Promise<Page> {
    return retryingAfresh(this, pull.signal, () => this.#read(pull));
  }

  close(): Promise<void> {
    this.#stream?.close();
    this.#stream = undefined;
    return Promise.resolve();
  }

  async #read({ cursor, limit, maxBytes, waitMs, signal }: Pull): Promise<Page> {
    const stream = await this.#seek(asThreadCursor(cursor));
    const items: PageItem[] = [];
    let bytes = 0;
    let mayWait = waitMs > 0;
    while (items.length < limit && bytes < maxBytes) {
      const message = this.#buffer[0];
      if (!message) {
        const isBehind = this.#fetchedSeq === null || this.#pending > 0;
        if (items.length > 0 && !isBehind) break;
        const waits: boolean = mayWait && !isBehind;
        mayWait &&= !waits;
        const messages = await (waits
          ? stream.wait(waitMs, signal)
          : stream.fetch(limit - items.length + 1, Math.ceil(maxBytes / 2), signal));
        await this.#take(messages);
        if (messages.length === 0 && !mayWait) break;
        continue;
      }
      const { seq, time, sizes } = message;
      let offset = this.#cursor.seq === seq ? this.#cursor.offset : 0;
      for (; offset < sizes.length && items.length < limit && bytes < maxBytes; offset++) {
        bytes += sizes[offset]!;
        items.push(new ThreadItem(message, offset, this.type));
      }
      this.#cursor = { seq, time, offset, left: Math.max(0, sizes.length - offset) };
      if (this.#cursor.left === 0) this.#buffer.shift();
    }
    return { items, cursor: this.#cursor, more: this.#buffer.length > 0 || this.#pending > 0 };
  }

  async #seek(cursor: ThreadCursor): Promise<StreamReader> {
    if (this.#stream && isSameCursor(cursor, this.#cursor)) return this.#stream;
    await this.close();
    this.#cursor = cursor;
    this.#buffer = [];
    this.#fetchedSeq = null;
    try {
      return (this.#stream = await StreamReader.open(
        this.threads.bus,
        streamOf(this.name),
        Math.max(1, cursor.seq),
      ));
    } catch (error) {
      throw isJetStreamError(error, JetStreamApiCodes.StreamNotFound)
        ? this.#gap('its stream is gone')
        : error;
    }
  }

  async #take(messages: StreamMessage[]): Promise<void> {
    this.#pending = messages.at(-1)?.pending ?? 0;
    const unread = this.#fetchedSeq === null ? await this.#checkCursor(messages) : messages;
    for (const { seq } of unread) {
      const expected = this.#fetchedSeq! + 1;
      if (seq !== expected)
        throw this.#gap(`messages ${expected} to ${seq - 1} were removed before they were read`);
      this.#fetchedSeq = seq;
    }
    this.#buffer = await this.#unpack(unread);
  }

  /** A new consumer starts at the cursor's own message. Answers with the messages that have events to give. */
  async #checkCursor(messages: StreamMessage[]): Promise<StreamMessage[]> {
    const { seq, time, left } = this.#cursor;
    const [first] = messages;
    this.#fetchedSeq = left > 0 ? seq - 1 : seq;
    if (first && first.seq > seq) return messages;
    if (first?.seq === seq && (time === null || time === first.time))
      return left > 0 ? messages : messages.slice(1);
    if (!first) {
      const state = await threadState(this.threads.bus, this.name);
      const isStillEmpty = state?.last_seq === seq && left === 0;
      // Events that arrived since the fetch are checked for a gap when they are read.
      if (isStillEmpty || (state && state.messages > 0 && state.first_seq === seq + 1)) return [];
      if (state && state.last_seq >= seq)
        throw this.#gap(`messages up to ${state.last_seq} were removed before they were read`);
    }
    throw this.#gap(
      `its stream was recreated or restored, and no longer holds message ${seq} as it was read`,
    );
  }

  async #unpack(messages: StreamMessage[]): Promise<Unpacked[]> {
    const isPublished = ({ subject }: StreamMessage) => subject === subjects.threadPublic(this.name);
    if (!messages.some(isPublished)) return messages.map(unpackLines);
    const thread = await this.threads.find(this.name);
    if (!thread) throw this.#gap('it was deleted');
    const withIds = messages.filter((message) => isPublished(message) && message.id !== null);
    const ids = withIds.map(({ id, time }) => ({ id: id!, at: nanosecondsToMs(time) }));
    const seen = ids.length > 0 ? await notePublishedIds(this.threads.database, thread.ids, ids) : new Set();
    const repeated = new Set(withIds.filter((_, index) => seen.has(index)));
    return messages.map((message) => {
      if (!isPublished(message)) return unpackLines(message);
      const unpacked = unpackPublished(message, thread);
      return repeated.has(message) ? { ...unpacked, sizes: [] } : unpacked;
    });
  }

  #gap(cause: string): DriveFault {
    const advice =
      'Events may be missing. Restore the stream and resume, or apply the thread again and resync.';
    return new DriveFault(
      'blocked',
      'source_gap',
      `Thread "${this.name}" cannot be read on: ${cause}. ${advice}`,
    );
  }
}
