import { randomUUID } from 'node:crypto';
import { AckPolicy, DeliverPolicy } from '@nats-io/jetstream';
import { createInbox, type Msg, nanos, type Subscription } from '@nats-io/transport-node';
import type { Bus } from './bus.js';

export interface StreamMessage {
  subject: string;
  seq: number;
  /** When it was stored, in nanoseconds since the epoch. */
  time: string;
  /** How many messages followed it when it was read. */
  pending: number;
  id: string | null;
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
  readonly #bus: Bus;
  readonly #stream: string;
  readonly #consumer: string;
  readonly #inbox = createInbox();
  readonly #subscription: Subscription;
  #requests = 0;
  #receive: ((message: Msg) => void) | undefined;

  private constructor(bus: Bus, stream: string, consumer: string) {
    this.#bus = bus;
    this.#stream = stream;
    this.#consumer = consumer;
    this.#subscription = bus.nats.subscribe(`${this.#inbox}.*`, {
      callback: (error, message) => (error ? undefined : this.#receive?.(message)),
    });
  }

  static async open(bus: Bus, stream: string, fromSeq: number): Promise<StreamReader> {
    const { name } = await bus.manager.consumers.add(stream, {
      name: randomUUID(),
      deliver_policy: DeliverPolicy.StartSequence,
      opt_start_seq: fromSeq,
      ack_policy: AckPolicy.None,
      mem_storage: true,
      num_replicas: 1,
      inactive_threshold: nanos(ABANDONED_AFTER_MS),
    });
    return new StreamReader(bus, stream, name);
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
    this.#subscription.unsubscribe();
    this.#bus.hint(`$JS.API.CONSUMER.DELETE.${this.#stream}.${this.#consumer}`);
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
          messages.push(toStreamMessage(message));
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
      this.#bus.nats.publish(subject, JSON.stringify(request), { reply });
    });
  }
}

/** The reply subject ends in `<stream seq>.<consumer seq>.<time>.<pending>`; its long form has a prefix. */
function toStreamMessage({ subject, reply, headers, data }: Msg): StreamMessage {
  const tokens = reply!.split('.');
  const at = tokens.length === 9 ? 5 : 7;
  return {
    subject,
    seq: Number(tokens[at]),
    time: tokens[at + 2]!,
    pending: Number(tokens[at + 3]),
    id: headers?.get('Nats-Msg-Id') || null,
    // A copy, because the client's own buffer is up to twice as large and would stay alive with it.
    data: Buffer.from(data),
  };
}
