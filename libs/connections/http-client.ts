import { Webhook } from 'standardwebhooks';
import { Pool } from 'undici';
import { parseDuration } from '#documents/domain/duration';
import { messageOf } from '#documents/domain/wording';
import { pause } from '#host/repeat';
import { DriveFault } from '#plugin/outcome';
import type { ClientContext, ConnectionClient } from './connection-type.js';
import { credentialScrubber } from './domain/credentials.js';
import { MASK } from './domain/masking.js';
import { linkedPath, requestPath } from './domain/request-path.js';
import { type Exchange, exchange } from './http-exchange.js';
import { Permits } from './permits.js';
import { intervalOf, RateLimit } from './rate-limit.js';

export type OAuth = {
  type: 'oauth2' | 'oauth2_client_credentials';
  token_url: string;
  client_id: string;
  client_secret: string;
  scope?: string | string[];
  audience?: string;
  resource?: string;
};

export type HttpDocument = {
  name: string;
  url: string;
  headers?: Record<string, string>;
  auth?: { type: 'bearer'; token: string } | { type: 'basic'; username: string; password: string } | OAuth;
  signing_secret?: string;
  rate_limit?: number | string;
  concurrency?: number;
  timeout?: string;
};

interface HttpRequest {
  method: string;
  /** Under the connection's base, with item values already encoded. */
  path: string;
  /** With names in lower case. The connection's own headers win. */
  headers: Record<string, string>;
  body: string | null;
  /** Null for a read. */
  idempotencyKey: string | null;
  traceparent?: string;
  /** How much of the answer's body to read; by default 64 KiB. */
  maxAnswerBytes?: number;
}

export type HttpResult =
  Exclude<Exchange, { kind: 'unreached' }> | { kind: 'not_sent' } | { kind: 'outside_base' };

export interface Credential {
  /** The value of `Authorization`. */
  header: string;
}

/** Credentials that change while the client is open. */
export interface Credentials {
  /** Throws a `DriveFault` if there is none to be had. */
  current(): Credential | Promise<Credential>;
  /** Hears how a credential was received. True if the request should be sent again with the next one. */
  answered(credential: Credential, status: number): boolean;
  scrub(text: string): string;
  close(): Promise<void>;
}

interface Call {
  stop: AbortSignal;
  timeLeftMs(): number;
  /** Ends a request that is under way too, which suits a read. */
  cancel?: AbortSignal;
}

const BODY_BYTES = 64 * 1024;
const CONNECT_MS = 5000;
/** Tokens that are each accepted for a while may expire more than once under one request. */
const MOST_SENDS = 4;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Auth, signing, limits and confinement for one `http` connection. It follows no redirect. */
export class HttpClient implements ConnectionClient {
  readonly name: string;
  readonly concurrency: number;
  readonly scrub: (text: string) => string;
  /** For data, where a header's value that is no credential must stay. */
  readonly scrubCredentials: (text: string) => string;
  readonly #base: URL;
  readonly #pool: Pool;
  readonly #permits: Permits;
  readonly #rateLimit: RateLimit | undefined;
  readonly #signer: Webhook | undefined;
  readonly #headers: Record<string, string>;
  readonly #credentials: Credentials | undefined;
  readonly #timeoutMs: number;

  constructor(
    document: HttpDocument,
    authorization: string | Credentials | undefined,
    { id, database, scrub }: ClientContext,
  ) {
    const { headers = {}, rate_limit, signing_secret } = document;
    this.name = document.name;
    this.concurrency = document.concurrency ?? 64;
    const credentials = (this.#credentials = typeof authorization === 'object' ? authorization : undefined);
    this.scrub = credentials ? (text) => scrub(credentials.scrub(text)) : scrub;
    this.#base = new URL(document.url);
    this.#timeoutMs = Math.min(LONGEST_TIMER_MS, parseDuration(document.timeout ?? '30s'));
    this.#permits = new Permits(this.concurrency);
    this.#rateLimit =
      rate_limit === undefined ? undefined : new RateLimit(database, id, intervalOf(rate_limit));
    this.#signer = signing_secret === undefined ? undefined : new Webhook(signing_secret);
    this.#headers = Object.fromEntries(
      Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]),
    );
    if (typeof authorization === 'string') this.#headers.authorization = authorization;
    const { password, client_secret } = (document.auth ?? {}) as Record<string, string | undefined>;
    const others = [password, client_secret, signing_secret].filter((secret) => secret !== undefined);
    const scrubFixed = credentialScrubber({ url: document.url, headers: this.#headers, others });
    this.scrubCredentials = (text) => scrubFixed(credentials?.scrub(text) ?? text);
    this.#pool = new Pool(this.#base.origin, {
      connections: this.concurrency,
      // Over HTTP/2 one broken connection would leave every request on it without a sure answer.
      allowH2: false,
      connectTimeout: Math.min(CONNECT_MS, this.#timeoutMs),
      headersTimeout: 0,
      bodyTimeout: 0,
    });
  }

  /** Throws a `DriveFault` if no connection could be made or no token had, in which case nothing took effect. */
  async send(request: HttpRequest, call: Call): Promise<HttpResult> {
    const path = requestPath(this.#base, request.path);
    if (path === null) return { kind: 'outside_base' };
    if (!(await this.#permits.acquire(call.stop))) return { kind: 'not_sent' };
    try {
      for (let sent = 1; ; sent++) {
        if (this.#rateLimit && !(await this.#takeTurn(this.#rateLimit, call))) return { kind: 'not_sent' };
        let credential = this.#credentials?.current();
        const hasWaited = sent > 1 || credential instanceof Promise;
        if (credential instanceof Promise) credential = await inTime(credential, call);
        if (hasWaited && (!credential || call.stop.aborted)) return { kind: 'not_sent' };
        const result = await this.#exchange(path, request, credential, call);
        const isStale =
          credential && result.kind === 'answered' && this.#credentials!.answered(credential, result.status);
        if (!isStale || sent === MOST_SENDS) return result;
      }
    } finally {
      this.#permits.release();
    }
  }

  /** Where a link in the answer to the path `from` leads, as a path that holds no secret; null if outside the base. */
  follow(from: string, link: string): string | null {
    return linkedPath(this.#base, from, link, (text) => this.scrub(text) === MASK);
  }

  async close(): Promise<void> {
    await Promise.all([this.#pool.close(), this.#credentials?.close()]);
  }

  async #exchange(path: string, request: HttpRequest, credential: Credential | undefined, call: Call) {
    const { method, body, maxAnswerBytes: maxBytes = BODY_BYTES } = request;
    const headers = this.#headersFor(request);
    if (credential) headers.authorization = credential.header;
    const timeMs = () => Math.min(this.#timeoutMs, call.timeLeftMs());
    const result = await exchange(
      this.#pool,
      { method, path, body, headers },
      { maxBytes, timeMs, cancel: call.cancel },
    );
    if (result.kind === 'answered') return result;
    const cause = this.scrub(result.cause);
    if (result.kind === 'unanswered') return { ...result, cause };
    throw Object.assign(
      new DriveFault('degraded', 'destination_down', `Connection "${this.name}": ${cause}`),
      { cause },
    );
  }

  #takeTurn(rateLimit: RateLimit, { stop }: Call): Promise<boolean> {
    return rateLimit.take(stop).catch((error: unknown) => {
      const message = `The rate limit of connection "${this.name}" could not be checked: ${messageOf(error)}`;
      throw new DriveFault('degraded', 'sink_unavailable', message);
    });
  }

  #headersFor({ headers, body, idempotencyKey, traceparent }: HttpRequest): Record<string, string> {
    const all: Record<string, string> = {
      ...(body !== null && { 'content-type': 'application/json' }),
      'user-agent': 'pawl',
      ...(traceparent && { traceparent }),
      ...(idempotencyKey !== null && { 'idempotency-key': idempotencyKey }),
      ...headers,
      ...this.#headers,
    };
    if (this.#signer && idempotencyKey !== null) {
      const now = new Date();
      all['webhook-id'] = idempotencyKey;
      all['webhook-timestamp'] = String(Math.floor(now.getTime() / 1000));
      all['webhook-signature'] = this.#signer.sign(idempotencyKey, now, body ?? '');
    }
    return all;
  }
}

/** Gives up the wait at the call's deadline. The fetch goes on, since others share it. */
async function inTime(pending: Promise<Credential>, call: Call): Promise<Credential | undefined> {
  const waited = new AbortController();
  const signal = call.cancel ? AbortSignal.any([call.cancel, waited.signal]) : waited.signal;
  const late = pause(Math.min(LONGEST_TIMER_MS, call.timeLeftMs()), signal).then(() => undefined);
  return Promise.race([pending, late]).finally(() => waited.abort());
}
