import { randomUUID } from 'node:crypto';
import { AckPolicy, type ConsumerInfo, DeliverPolicy } from '@nats-io/jetstream';
import { createInbox, Match, type Msg, nanos, type Subscription } from '@nats-io/transport-node';
import { asTraceparent } from '#telemetry/traceparent';
import type { Bus } from './bus.js';

/** Pawl's own NATS connection, or a user's. */
export type Link = Pick<Bus, 'nats' | 'manager'>;

export interface StreamMessage {
  subject: string;
  seq: number;
  /** When it was stored, in nanoseconds since the epoch. */
  time: string;
  /** How many messages followed it when it was read. */
  pending: number;
  id: string | null;
  traceparent: string | undefined;
  data: Buffer;
}

/** The server forgets a consumer this long after its reader died. */
const ABANDONED_AFTER_MS = 60_000;
const SILENCE_MS = 5000;
const STATUS = { noMessages: 404, expired: 408, conflict: 409 };

/**
 * Reads a stream in order through a private consumer that lives in the server's memory. It sends pull
 * requests itself, because the client library's `fetch` cannot return at once with what is there, and
 * waits a second or more. After any error, close it and open another.
 */
export class StreamReader {
  /** The sequence after which it began to read. */
  readonly startedAfter: number;
  readonly #link: Link;
  readonly #stream: string;
  readonly #consumer: string;
  readonly #inbox = createInbox();
  readonly #subscription: Subscription;
  #requests = 0;
  #received = 0;
  #receive: ((message: Msg) => void) | undefined;

  private constructor(link: Link, stream: string, { name, delivered }: ConsumerInfo) {
    this.startedAfter = delivered.stream_seq;
    this.#link = link;
    this.#stream = stream;
    this.#consumer = name;
    this.#subscription = link.nats.subscribe(`${this.#inbox}.*`, {
      callback: (error, message) => (error ? undefined : this.#receive?.(message)),
    });
  }

  /** `from` is a sequence or an instant. */
  static async open(
    link: Link,
    stream: string,
    from: number | Date,
    subject?: string,
  ): Promise<StreamReader> {
    const consumer = await link.manager.consumers.add(stream, {
      name: randomUUID(),
      ...(typeof from === 'number'
        ? { deliver_policy: DeliverPolicy.StartSequence, opt_start_seq: from }
        : { deliver_policy: DeliverPolicy.StartTime, opt_start_time: from.toISOString() }),
      filter_subject: subject,
      ack_policy: AckPolicy.None,
      mem_storage: true,
      num_replicas: 1,
      inactive_threshold: nanos(ABANDONED_AFTER_MS),
    });
    return new StreamReader(link, stream, consumer);
  }

  /** What the stream holds now, within the bounds. One message comes even if it alone passes `maxBytes`. */
  async fetch(count: number, maxBytes: number, signal: AbortSignal): Promise<StreamMessage[]> {
    const { messages, status } = await this.#pull(
      { batch: count, max_bytes: maxBytes, no_wait: true },
      signal,
    );
    if (messages.length > 0 || status !== STATUS.conflict) return messages;
    return (await this.#pull({ batch: 1, no_wait: true }, signal)).messages;
  }

  /** The next message, as soon as there is one within `waitMs`. */
  async wait(waitMs: number, signal: AbortSignal): Promise<StreamMessage[]> {
    return (await this.#pull({ batch: 1, expires: nanos(Math.ceil(waitMs)) }, signal)).messages;
  }

  close(): void {
    const { nats } = this.#link;
    if (nats.isClosed() || nats.isDraining()) return;
    this.#subscription.unsubscribe();
    nats.publish(`$JS.API.CONSUMER.DELETE.${this.#stream}.${this.#consumer}`);
  }

  #pull(
    request: { batch: number; max_bytes?: number; no_wait?: true; expires?: number },
    signal: AbortSignal,
  ) {
    signal.throwIfAborted();
    const reply = `${this.#inbox}.${++this.#requests}`;
    const messages: StreamMessage[] = [];
    let bytesLeft = request.max_bytes ?? Infinity;
    return new Promise<{ messages: StreamMessage[]; status: number }>((resolve, reject) => {
      const finish = (result: number | Error) => {
        clearTimeout(silence);
        signal.removeEventListener('abort', abort);
        this.#receive = undefined;
        if (typeof result === 'number') resolve({ messages, status: result });
        else reject(result);
      };
      const abort = () => finish(signal.reason as Error);
      const silence = setTimeout(
        () => finish(new Error('NATS did not answer a read')),
        SILENCE_MS + (request.expires ?? 0) / 1e6,
      );
      signal.addEventListener('abort', abort);
      this.#receive = (message) => {
        if (message.reply) {
          const { delivery, ...read } = toStreamMessage(message);
          if (delivery !== ++this.#received)
            return finish(new Error('a message from NATS was lost on its way'));
          messages.push(read);
          bytesLeft -= (message as Msg & { size(): number }).size();
          if (messages.length === request.batch || bytesLeft <= 0) finish(0);
        } else if (message.subject === reply) {
          const { code, description } = message.headers!;
          const isBound = code === STATUS.conflict && /MaxBytes|Batch Completed/i.test(description);
          const isEnd = code === STATUS.noMessages || code === STATUS.expired;
          finish(isBound || isEnd ? code : new Error(`NATS ended a read: ${code} ${description}`));
        }
      };
      const subject = `$JS.API.CONSUMER.MSG.NEXT.${this.#stream}.${this.#consumer}`;
      this.#link.nats.publish(subject, JSON.stringify(request), { reply });
    });
  }
}

/**
 * Pulls for a source that keeps a `StreamReader` open. A consumer does not survive a restart of NATS, and a lost
 * message looks like a gap, so a failure counts only if it happens to a new one.
 */
export async function retryingAfresh<T>(
  source: { isOpen: boolean; close(): Promise<void> },
  signal: AbortSignal,
  read: () => Promise<T>,
): Promise<T> {
  const wasOpen = source.isOpen;
  try {
    return await read();
  } catch (error) {
    await source.close();
    if (wasOpen && !signal.aborted) return retryingAfresh(source, signal, read);
    throw error;
  }
}

/** The reply subject ends in `<stream seq>.<consumer seq>.<time>.<pending>`; its long form has a prefix. */
function toStreamMessage({ subject, reply, headers, data }: Msg): StreamMessage & { delivery: number } {
  const tokens = reply!.split('.');
  const at = tokens.length === 9 ? 5 : 7;
  return {
    subject,
    seq: Number(tokens[at]),
    delivery: Number(tokens[at + 1]),
    time: tokens[at + 2]!,
    pending: Number(tokens[at + 3]),
    id: headers?.get('Nats-Msg-Id') || null,
    traceparent: headers && asTraceparent(headers.get('traceparent', Match.IgnoreCase)),
    // A copy, because the client's own buffer is up to twice as large and would stay alive with it.
    data: Buffer.from(data),
  };
}
