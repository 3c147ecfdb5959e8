import { bufferOf } from '#bus/bus';
import { subjects } from '#bus/subjects';
import type { List } from '#client/answers';
import type { StoredEvent } from '#client/watch-answers';
import { toNanoseconds } from '#threads/domain/cursor';
import { streamOf, threadState } from '#threads/store/streams';
import type { Thread, Threads } from '#threads/threads';
import { type Unpacked, unpackLines, unpackPublished } from './unpack.js';

export const EVENT_CURSOR = /^\d{1,15}\.\d{1,9}$/;

/** A page ends early once its events pass this, or it has read this many messages. */
const PAGE_BYTES = 4 * 1024 * 1024;
const PAGE_MESSAGES = 1000;

/** Newest first. It makes no consumer, and moves no cursor. */
export async function recentEvents(
  threads: Threads,
  thread: Thread,
  { after, limit }: { after?: string; limit: number },
): Promise<List<StoredEvent>> {
  const items: StoredEvent[] = [];
  const { first_seq = 0, last_seq = 0 } = (await threadState(threads.bus, thread.name)) ?? {};
  const [from = last_seq, before = Infinity] = after?.split('.').map(Number) ?? [];
  const start = Math.min(from, last_seq);
  let bytes = 0;
  for (let seq = start; seq >= Math.max(1, first_seq); seq--) {
    if (start - seq === PAGE_MESSAGES) return { items, next: `${seq + 1}.0` };
    const message = await readMessage(threads, thread, seq);
    if (!message) continue;
    for (
      let offset = Math.min(message.sizes.length, seq === from ? before : Infinity) - 1;
      offset >= 0;
      offset--
    ) {
      if (items.length === limit || bytes > PAGE_BYTES) return { items, next: items.at(-1)!.position };
      bytes += message.sizes[offset]!;
      const { occurredAt, type, key, id, op, payload, fault } = message.parse(offset);
      items.push({
        position: `${seq}.${offset}`,
        appended_at: occurredAt,
        type: type ?? null,
        key: key ?? null,
        id: id ?? null,
        op,
        data: payload,
        error: fault ?? null,
      });
    }
  }
  return { items, next: null };
}

async function readMessage({ bus }: Threads, thread: Thread, seq: number): Promise<Unpacked | undefined> {
  const stored = await bus.manager.streams.getMessage(streamOf(thread.name), { seq });
  if (!stored) return undefined;
  const { subject, timestamp, header, data } = stored;
  const id = header.get('Nats-Msg-Id') || null;
  const message = {
    subject,
    seq,
    time: toNanoseconds(timestamp),
    pending: 0,
    id,
    traceparent: undefined,
    data: bufferOf(data),
  };
  return subject === subjects.threadPublic(thread.name)
    ? unpackPublished(message, thread)
    : unpackLines(message);
}
