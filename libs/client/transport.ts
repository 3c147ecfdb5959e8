import { send } from '#client/send';
import { parseJson, stringifyJson } from '#expression/json';
import type { ProblemBody } from './answers.js';
import { Problem } from './problem.js';

export interface ClientOptions {
  /** The server's address, without `/api/v1`. */
  url: string;
  token: string;
  /** The longest that one request may take, its answer included. Two minutes by default. */
  timeoutMs?: number;
}

interface Call {
  /** Parameters that are undefined are left out. */
  query?: object;
  /** The body: a value, or JSON Lines that are sent as they are. */
  json?: object;
  lines?: string | Uint8Array;
}

type SystemError = Error & { syscall?: string; code?: string };

export const DEFAULT_TIMEOUT_MS = 120_000;

/** Makes one request of the API, and turns every way in which it can fail into a `Problem`. */
export class Transport {
  readonly #url: string;
  readonly #token: string;
  readonly #timeoutMs: number;

  constructor({ url, token, timeoutMs = DEFAULT_TIMEOUT_MS }: ClientOptions) {
    const { origin, pathname } = new URL(url);
    this.#url = origin + pathname.replace(/\/+$/, '');
    this.#token = token;
    this.#timeoutMs = timeoutMs;
  }

  async call<Answer>(method: string, segments: string[], call: Call = {}): Promise<Answer> {
    const { status, text } = await this.#exchange(method, this.#address(segments, call), call);
    const answer = parseObject(text);
    if (answer && status >= 200 && status < 300) return answer as Answer;
    if (answer && isProblemBody(answer)) throw Problem.from(answer);
    throw new Problem(
      502,
      'unexpected_answer',
      `${this.#url} answered HTTP ${status}, but not as Pawl does.`,
    );
  }

  #address(segments: string[], { query = {} }: Call): URL {
    // URL parsers resolve these even when they are escaped, which would reach another route.
    const stray = segments.find((segment) => /^\.{0,2}$/.test(segment));
    if (stray !== undefined) throw new Problem(400, 'invalid_name', `"${stray}" is not a name.`);
    const address = new URL(`${this.#url}/api/v1/${segments.map(encodeURIComponent).join('/')}`);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) address.searchParams.set(name, String(value));
    }
    return address;
  }

  async #exchange(method: string, address: URL, { json, lines }: Call) {
    const [body, type] = json ? [stringifyJson(json), 'application/json'] : [lines, 'application/x-ndjson'];
    const signal = AbortSignal.timeout(this.#timeoutMs);
    const headers = {
      authorization: `Bearer ${this.#token}`,
      ...(body !== undefined && { 'content-type': type }),
    };
    try {
      return await send(address, { method, headers, body, signal });
    } catch (error) {
      if (!signal.aborted) throw this.#transportProblem(error);
      throw new Problem(504, 'no_answer', `${this.#url} did not answer within ${this.#timeoutMs / 1000}s.`);
    }
  }

  #transportProblem(error: unknown): Problem {
    // A host with several addresses fails with one error for each.
    const cause = (error instanceof AggregateError ? error.errors[0] : error) as SystemError;
    const neverConnected =
      cause.syscall === 'connect' ||
      cause.syscall === 'getaddrinfo' ||
      /CONNECT_TIMEOUT|CERT|SSL|TLS|UNABLE_TO_VERIFY/.test(cause.code ?? '');
    const reason = cause.message.trim();
    return neverConnected
      ? new Problem(503, 'server_unreachable', `Cannot reach Pawl at ${this.#url} (${reason}).`)
      : new Problem(504, 'no_answer', `The connection to ${this.#url} broke before it answered (${reason}).`);
  }
}

function parseObject(text: string): object | null {
  try {
    const value = parseJson(text);
    return typeof value === 'object' ? value : null;
  } catch {
    return null;
  }
}

function isProblemBody(answer: object): answer is ProblemBody {
  const { status, code, detail } = answer as Partial<ProblemBody>;
  return typeof status === 'number' && typeof code === 'string' && typeof detail === 'string';
}
