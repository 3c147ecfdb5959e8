import { setImmediate } from 'node:timers/promises';
import { JetStreamApiError } from '@nats-io/jetstream';
import { createInbox, headers, type Msg, type Subscription } from '@nats-io/transport-node';
import { reachedNoOne } from '#bus/bus';
import type { NatsClient, NatsLink } from '#connections/nats-client';
import { describeBytes, exceedsBytes } from '#documents/domain/limits';
import { quote } from '#documents/domain/wording';
import { pause } from '#host/repeat';
import { DELIVERED, type Outcome, refused } from '#plugin/outcome';
import type { WriteCall } from '#plugin/sink';

export type Confirm = 'stream' | 'server';
export type Message = { subject: string; id: string; body: string; traceparent?: string };

/** Silence for this long raises the question whether any stream takes the subject. */
const QUIET_MS = 20;
const ACK_MS = 5000;
const HEADER_BYTES = 256;
const NO_RESPONDERS = 503;
const TOO_LARGE_FOR_STREAM = 10_054;
/** JetStream is off, for the account or for the server. */
const NOT_ENABLED = [10_039, 10_076];

/**
 * Publishes with a reply subject, so that a stream acknowledges, and the server says if nothing listens.
 * Where no stream takes a subject, it is enough that the server has passed the message on.
 */
export class Publisher {
  readonly #inbox = createInbox();
  readonly #subscription: Subscription;
  readonly #isPlain = new Map<string, Promise<boolean>>();
  readonly #knownPlain = new Set<string>();
  /** The messages that await an answer, by their reply subject. */
  readonly #open = new Map<string, { subject: string; settle(outcome: Outcome): void }>();
  #allAnswered = new AbortController();
  #sent = 0;
  #denial: Error | undefined;

  constructor(
    private readonly client: NatsClient,
    private readonly link: NatsLink,
    private readonly confirm: Confirm | undefined,
    private readonly call: WriteCall,
  ) {
    link.onDenied.add(this.#onDenied);
    this.#subscription = link.nats.subscribe(`${this.#inbox}.*`, {
      callback: (error, reply) => {
        if (error) this.#denial = error;
        else this.#onReply(reply);
      },
    });
  }

  async publish(messages: Message[]): Promise<Outcome[]> {
    const { nats } = this.link;
    const outcomes: Outcome[] = [];
    const maxBytes = nats.info!.max_payload;
    this.#allAnswered = new AbortController();
    messages.forEach(({ subject, id, body, traceparent }, index) => {
      if (exceedsBytes(body, maxBytes - HEADER_BYTES)) {
        outcomes[index] = refused(
          'row_too_large',
          `The record does not fit the NATS server's max_payload (${describeBytes(maxBytes)})`,
        );
        return;
      }
      const options = { reply: `${this.#inbox}.${this.#sent++}`, headers: headers() };
      options.headers.set('Nats-Msg-Id', id);
      if (traceparent) options.headers.set('traceparent', traceparent);
      this.#open.set(options.reply, { subject, settle: (outcome) => (outcomes[index] = outcome) });
      nats.publish(subject, body, options);
    });
    await this.#flush();
    this.#confirmPlain();
    await this.#whileAnswersCome(QUIET_MS);
    if (this.confirm === undefined)
      await Promise.all([...this.#open.values()].map(({ subject }) => this.#learn(subject)));
    this.#confirmPlain();
    await this.#whileAnswersCome(ACK_MS);
    for (const [reply, { subject }] of this.#open) {
      const message = `No stream acknowledged the message on ${quote(subject)}. If only plain subscribers take it, set "confirm: server"`;
      this.#settle(reply, {
        status: 'uncertain',
        error: { code: 'not_acknowledged', message },
        outage: true,
      });
    }
    return outcomes;
  }

  [Symbol.dispose](): void {
    this.link.onDenied.delete(this.#onDenied);
    this.#subscription.unsubscribe();
  }

  /** Afterwards the server has said all that it has to say of its own about what was sent. */
  async #flush(): Promise<void> {
    const { nats } = this.link;
    const answered = new AbortController();
    const silence = pause(Math.min(ACK_MS, this.call.timeLeftMs()), answered.signal).then(() => false);
    const isFlushed = await Promise.race([nats.flush().then(() => true), silence]).finally(() =>
      answered.abort(),
    );
    // Denials come by way of an iterator, a few turns behind the flush.
    await setImmediate();
    if (this.#denial) throw this.#denial;
    if (!isFlushed || nats.isClosed()) throw new Error('the server did not confirm the messages');
  }

  async #whileAnswersCome(quietMs: number): Promise<void> {
    for (let before = Infinity; this.#open.size > 0 && this.#open.size < before;) {
      before = this.#open.size;
      await pause(Math.min(quietMs, this.call.timeLeftMs()), this.#allAnswered.signal);
    }
  }

  /** A user who may not ask is taken to publish to a stream. */
  async #learn(subject: string): Promise<void> {
    const hasNoJetStream = (error: unknown) =>
      [error, (error as Error).cause].some(reachedNoOne) ||
      (error instanceof JetStreamApiError && NOT_ENABLED.includes(error.code));
    const ask = () =>
      this.link.manager.streams
        .names(subject)
        .next()
        .then((names) => names.length === 0, hasNoJetStream);
    if (await this.#isPlain.getOrInsertComputed(subject, ask)) this.#knownPlain.add(subject);
  }

  #confirmPlain(): void {
    for (const [reply, { subject }] of this.#open) {
      if (this.confirm === 'server' || this.#knownPlain.has(subject)) this.#settle(reply, DELIVERED);
    }
  }

  #onReply(reply: Msg): void {
    const subject = this.#open.get(reply.subject)?.subject;
    if (subject === undefined) return;
    const later = (code: string, message: string) =>
      this.#settle(reply.subject, { status: 'failed', retry: true, outage: true, error: { code, message } });
    if (reply.headers?.code === NO_RESPONDERS)
      return later('no_listener', `No stream and no subscriber takes ${quote(subject)}`);
    const { stream, error } = readAck(reply);
    if (typeof stream !== 'string') return;
    if (!error) return this.#settle(reply.subject, DELIVERED);
    const message = this.client.scrub(`Stream ${quote(stream)} refused the message: ${error.description}`);
    if (error.err_code === TOO_LARGE_FOR_STREAM)
      this.#settle(reply.subject, refused('row_too_large', message));
    else later('stream_refused', message);
  }

  readonly #onDenied = ({ subject: denied, message }: { subject: string; message: string }): void => {
    const error = {
      code: 'permission_denied',
      message: `Connection "${this.client.name}": ${this.client.scrub(message)}`,
    };
    for (const [reply, { subject }] of this.#open) {
      if (subject === denied) this.#settle(reply, { status: 'failed', retry: true, outage: true, error });
    }
  };

  #settle(reply: string, outcome: Outcome): void {
    this.#open.get(reply)!.settle(outcome);
    this.#open.delete(reply);
    if (this.#open.size === 0) this.#allAnswered.abort();
  }
}

/** A plain subscriber may reply too, with anything. */
function readAck(reply: Msg): { stream?: unknown; error?: { err_code: number; description: string } } {
  try {
    return reply.json<object | null>() ?? {};
  } catch {
    return {};
  }
}
