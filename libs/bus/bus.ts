import type { Socket } from 'node:net';
import {
  JetStreamApiError,
  type JetStreamClient,
  type JetStreamManager,
  jetstreamManager,
} from '@nats-io/jetstream';
import { connect, createInbox, errors, type Msg, type NatsConnection } from '@nats-io/transport-node';
import { Problem } from '#client/problem';
import type { ProblemBody } from '#client/answers';
import { parseJson, stringifyJson } from '#expression/json';

const REQUIRED_PAYLOAD_BYTES = 8 * 1000 * 1000;
const HEARTBEAT_MS = 1000;
const SILENCE_MS = 5000;
const REQUIRED_VERSION = '2.10.27';

type Internals = { protocol: { transport: { socket?: Socket } } };

export class UnsuitableServer extends Error {}

/** Pawl's own NATS connection, in the services' account. */
export class Bus {
  readonly jetstream: JetStreamClient;
  #connected = true;

  private constructor(
    readonly nats: NatsConnection,
    readonly manager: JetStreamManager,
    /** For the streams that Pawl creates. */
    readonly replicas: number,
  ) {
    this.jetstream = manager.jetstream();
    void this.#followStatus();
  }

  /** `urls` is one URL, or those of a cluster with commas between. */
  static async open(urls: string, service: string, replicas = 1): Promise<Bus> {
    const servers = urls.split(',').map((url) => new URL(url.trim()));
    const { username, password, protocol } = servers[0]!;
    const nats = await connect({
      name: `pawl:${service}`,
      servers: servers.map(({ host }) => host),
      ...(password
        ? { user: decodeURIComponent(username), pass: decodeURIComponent(password) }
        : username && { token: decodeURIComponent(username) }),
      tls: protocol === 'tls:' ? {} : undefined,
      maxReconnectAttempts: -1,
      ignoreAuthErrorAbort: true,
      reconnectTimeWait: 250,
      // A connection that has fallen silent is replaced after six to nine seconds.
      pingInterval: 3000,
      timeout: 5000,
      noAsyncTraces: true,
    });
    try {
      requireSuitable(nats);
      return new Bus(nats, await jetstreamManager(nats, { timeout: 10_000 }), replicas);
    } catch (error) {
      await nats.close();
      throw error;
    }
  }

  get connected(): boolean {
    return this.#connected && !this.nats.isClosed();
  }

  /** Sends a hint. Whoever needs it also finds out by sweeping, so a lost one costs only time. */
  hint(subject: string, body = ''): void {
    if (this.connected && !this.nats.isDraining()) this.nats.publish(subject, body);
  }

  /** A request to another service. A problem that it answers with is thrown. */
  async ask<Answer>(subject: string, body: object | Uint8Array, timeoutMs: number): Promise<Answer> {
    const payload = body instanceof Uint8Array ? body : stringifyJson(body);
    const reply = await this.nats.request(subject, payload, { timeout: Math.max(1, Math.ceil(timeoutMs)) });
    return readAnswer(reply);
  }

  /** As `ask`, for work of any length that `showAlive` accompanies. It fails soon after the other side has died. */
  askWhileAlive<Answer>(subject: string, body: Uint8Array): Promise<Answer> {
    return new Promise<Msg>((resolve, reject) => {
      const end = (result: Msg | Error) => {
        clearTimeout(silence);
        inbox.unsubscribe();
        if (result instanceof Error) reject(result);
        else resolve(result);
      };
      const silence = setTimeout(() => end(new Error('it fell silent')), SILENCE_MS);
      const inbox = this.nats.subscribe(createInbox(), {
        callback: (error, message) => {
          if (error || message.data.length > 0) end(error ?? message);
          else if (message.headers?.code !== 503) silence.refresh();
          else
            end(new errors.RequestError('no responders', { cause: new errors.NoRespondersError(subject) }));
        },
      });
      this.nats.publish(subject, body, { reply: inbox.getSubject() });
    }).then(readAnswer<Answer>);
  }

  async close(): Promise<void> {
    if (this.connected) await this.nats.flush().catch(() => {});
    await this.nats.close();
  }

  async #followStatus(): Promise<void> {
    for await (const { type } of this.nats.status()) {
      // The client would first wait until all that it has written has left, which on such a connection it never does.
      if (type === 'staleConnection')
        (this.nats as unknown as Internals).protocol.transport.socket?.destroy();
      if (type === 'disconnect') this.#connected = false;
      if (type === 'reconnect') this.#connected = true;
    }
  }
}

function requireSuitable({ info }: NatsConnection): void {
  const { version, max_payload } = info!;
  if (version.localeCompare(REQUIRED_VERSION, 'en', { numeric: true }) < 0) {
    throw new UnsuitableServer(`NATS ${version} is too old: Pawl needs ${REQUIRED_VERSION} or later.`);
  }
  if (max_payload < REQUIRED_PAYLOAD_BYTES) {
    throw new UnsuitableServer(`NATS has a max_payload of ${max_payload} bytes. Set "max_payload: 8MB".`);
  }
}

export function readBody<Body>(message: Msg): Body {
  return parseJson(message.string()) as Body;
}

function readAnswer<Answer>(reply: Msg): Answer {
  const { answer, problem } = readBody<{ answer: Answer; problem?: ProblemBody }>(reply);
  if (problem) throw Problem.from(problem);
  return answer;
}

/** Tells an `askWhileAlive` that the work goes on. */
export function showAlive<T>(message: Msg, work: Promise<T>): Promise<T> {
  const heartbeat = setInterval(() => message.respond(), HEARTBEAT_MS);
  return work.finally(() => clearInterval(heartbeat));
}

/** Answers an `ask`. */
export function answer(message: Msg, result: unknown): void {
  message.respond(stringifyJson(result instanceof Problem ? { problem: result } : { answer: result }));
}

/** True when nothing was subscribed, so the request certainly reached no one. */
export function reachedNoOne(error: unknown): boolean {
  return error instanceof errors.RequestError && error.isNoResponders();
}

export function isJetStreamError(error: unknown, code: number): boolean {
  return error instanceof JetStreamApiError && error.code === code;
}

export function bufferOf({ buffer, byteOffset, byteLength }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, byteLength);
}
