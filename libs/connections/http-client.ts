import type { IncomingHttpHeaders } from 'node:http';
import { Webhook } from 'standardwebhooks';
import { type Dispatcher, Pool } from 'undici';
import { parseDuration } from '#documents/domain/duration';
import { messageOf } from '#documents/domain/wording';
import { DriveFault } from '#plugin/outcome';
import type { ClientContext, ConnectionClient } from './connection-type.js';
import { requestPath } from './domain/request-path.js';
import { Permits } from './permits.js';
import { intervalOf, RateLimit } from './rate-limit.js';

export type HttpDocument = {
  name: string;
  url: string;
  headers?: Record<string, string>;
  auth?: { type: 'bearer'; token: string } | { type: 'basic'; username: string; password: string };
  signing_secret?: string;
  rate_limit?: number | string;
  concurrency?: number;
  timeout?: string;
};

export interface HttpRequest {
  method: string;
  /** Under the connection's base, with item values already encoded. */
  path: string;
  /** With names in lower case. The connection's own headers win. */
  headers: Record<string, string>;
  body: string | null;
  /** Null for a read. */
  idempotencyKey: string | null;
  /** How much of the answer's body to read; by default 64 KiB. */
  maxAnswerBytes?: number;
}

export type HttpResult =
  /** `cut` says why the body is not whole, if it is not. */
  | {
      kind: 'answered';
      status: number;
      headers: IncomingHttpHeaders;
      body: string;
      cut: 'too_large' | 'broken' | null;
    }
  /** It was sent, or partly sent, and no status came back. */
  | { kind: 'unanswered'; timedOut: boolean; cause: string }
  | { kind: 'not_sent' }
  | { kind: 'outside_base' };

interface Call {
  stop: AbortSignal;
  timeLeftMs(): number;
}

const BODY_BYTES = 64 * 1024;
const CONNECT_MS = 5000;

/** Auth, signing, limits and confinement for one `http` connection. It follows no redirect. */
export class HttpClient implements ConnectionClient {
  readonly name: string;
  readonly concurrency: number;
  readonly scrub: (text: string) => string;
  readonly #base: URL;
  readonly #pool: Pool;
  readonly #permits: Permits;
  readonly #rateLimit: RateLimit | undefined;
  readonly #signer: Webhook | undefined;
  readonly #headers: Record<string, string>;
  readonly #timeoutMs: number;

  constructor(
    document: HttpDocument,
    authorization: string | undefined,
    { id, database, scrub }: ClientContext,
  ) {
    const { headers = {}, rate_limit, signing_secret } = document;
    this.name = document.name;
    this.concurrency = document.concurrency ?? 64;
    this.scrub = scrub;
    this.#base = new URL(document.url);
    this.#timeoutMs = parseDuration(document.timeout ?? '30s');
    this.#permits = new Permits(this.concurrency);
    this.#rateLimit =
      rate_limit === undefined ? undefined : new RateLimit(database, id, intervalOf(rate_limit));
    this.#signer = signing_secret === undefined ? undefined : new Webhook(signing_secret);
    this.#headers = Object.fromEntries(
      Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]),
    );
    if (authorization) this.#headers.authorization = authorization;
    this.#pool = new Pool(this.#base.origin, {
      connections: this.concurrency,
      connectTimeout: Math.min(CONNECT_MS, this.#timeoutMs),
      headersTimeout: 0,
      bodyTimeout: 0,
    });
  }

  /** Throws a `DriveFault` if no connection could be made, in which case nothing was sent. */
  async send(request: HttpRequest, call: Call): Promise<HttpResult> {
    const path = requestPath(this.#base, request.path);
    if (path === null) return { kind: 'outside_base' };
    if (!(await this.#permits.acquire(call.stop))) return { kind: 'not_sent' };
    try {
      if (this.#rateLimit && !(await this.#takeTurn(this.#rateLimit, call))) return { kind: 'not_sent' };
      const { method, body, maxAnswerBytes = BODY_BYTES } = request;
      return await this.#dispatch(
        { method, path, body, headers: this.#headersFor(request) },
        maxAnswerBytes,
        call,
      );
    } finally {
      this.#permits.release();
    }
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  #takeTurn(rateLimit: RateLimit, { stop }: Call): Promise<boolean> {
    return rateLimit.take(stop).catch((error: unknown) => {
      const message = `The rate limit of connection "${this.name}" could not be checked: ${messageOf(error)}`;
      throw new DriveFault('degraded', 'sink_unavailable', message);
    });
  }

  #headersFor({ headers, body, idempotencyKey }: HttpRequest): Record<string, string> {
    const all: Record<string, string> = {
      ...(body !== null && { 'content-type': 'application/json' }),
      'user-agent': 'pawl',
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

  /** The low-level API is the one that tells a request that never left from one whose answer was lost. */
  #dispatch(options: Dispatcher.DispatchOptions, maxBytes: number, call: Call): Promise<HttpResult> {
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let bytes = 0;
      let head: { status: number; headers: IncomingHttpHeaders } | undefined;
      let timer: NodeJS.Timeout | undefined;
      let timedOut = false;
      const finish = (error?: Error) => {
        clearTimeout(timer);
        const cause = error ? this.scrub(messageOf(error)) : '';
        const cut = bytes > maxBytes ? 'too_large' : error ? 'broken' : null;
        if (head) resolve({ kind: 'answered', ...head, body: Buffer.concat(chunks).toString(), cut });
        else if (timer) resolve({ kind: 'unanswered', timedOut, cause });
        else reject(new DriveFault('degraded', 'destination_down', `Connection "${this.name}": ${cause}`));
      };
      this.#pool.dispatch(
        { ...options, idempotent: false },
        {
          onRequestStart: (controller) => {
            const limitMs = Math.ceil(Math.min(this.#timeoutMs, call.timeLeftMs()));
            if (limitMs <= 0) return controller.abort(new Error('no connection before the deadline'));
            timer = setTimeout(() => {
              timedOut = true;
              controller.abort(new Error(`no answer within ${limitMs} ms`));
            }, limitMs);
          },
          onResponseStart: (_, status, headers) => {
            if (status >= 200) head = { status, headers };
          },
          onResponseData: (controller, chunk) => {
            chunks.push(chunk);
            if ((bytes += chunk.length) > maxBytes) controller.abort(new Error('enough was read'));
          },
          onResponseEnd: () => finish(),
          onResponseError: (_, error) => finish(error),
        },
      );
    });
  }
}
