import { setTimeout as delay } from 'node:timers/promises';
import { request } from 'undici';
import { type Json, type JsonObject, parseJson, stringifyJson } from '#expression/json';
import type {
  AppendAnswer,
  ApplyAnswer,
  AutomationStatus,
  Collection,
  CommandAnswer,
  LedgerEntry,
  List,
  OpenState,
  ProblemBody,
  StoredDocument,
} from './answers.js';
import { Problem } from './problem.js';

export interface ClientOptions {
  /** The server's address, without `/api/v1`. */
  url: string;
  token: string;
  /** The longest that one request may take, its answer included. Two minutes by default. */
  timeoutMs?: number;
}

export interface Paging {
  limit?: number;
  after?: string;
}

export interface LedgerQuery extends Paging {
  /** Every open state when left out. */
  state?: OpenState | 'resolved';
  key?: string;
}

export interface CommandRequest {
  command: string;
  request_id: string;
  input: JsonObject;
}

export interface DeleteAnswer {
  kind: string;
  name: string;
  result: 'deleted';
}

interface Call {
  query?: Record<string, string | number | undefined>;
  body?: string | Uint8Array;
  type?: string;
}

const DEFAULT_TIMEOUT_MS = 120_000;
const PENDING_PAUSE_MS = 250;

/**
 * Pawl's HTTP API. Every failure is a `Problem`: the server's own, or one of these.
 *
 * - `server_unreachable`: no connection was made, so nothing happened.
 * - `no_answer`: the request may or may not have taken effect.
 * - `unexpected_answer`: something other than Pawl answered.
 *
 * No failed request is repeated, and no redirect is followed, so the token reaches `url` alone.
 */
export class Client {
  readonly #url: string;
  readonly #token: string;
  readonly #timeoutMs: number;

  constructor({ url, token, timeoutMs = DEFAULT_TIMEOUT_MS }: ClientOptions) {
    const { origin, pathname } = new URL(url);
    this.#url = origin + pathname.replace(/\/+$/, '');
    this.#token = token;
    this.#timeoutMs = timeoutMs;
  }

  apply(documents: Json[], { dryRun = false } = {}): Promise<ApplyAnswer> {
    return this.#call('POST', ['apply'], { body: stringifyJson({ documents, dry_run: dryRun }) });
  }

  list(collection: Collection, paging: Paging = {}): Promise<List<StoredDocument>> {
    return this.#call('GET', [collection], { query: { ...paging } });
  }

  async listAll(collection: Collection): Promise<StoredDocument[]> {
    const documents: StoredDocument[] = [];
    for (let after: string | undefined; ;) {
      const page = await this.list(collection, { after });
      documents.push(...page.items);
      if (page.next === null) return documents;
      after = page.next;
    }
  }

  get(collection: Collection, name: string): Promise<StoredDocument> {
    return this.#call('GET', [collection, name]);
  }

  delete(collection: Exclude<Collection, 'automations'>, name: string): Promise<DeleteAnswer> {
    return this.#call('DELETE', [collection, name]);
  }

  deleteAutomation(name: string, requestId: string): Promise<CommandAnswer> {
    return this.#call('DELETE', ['automations', name], { query: { request_id: requestId } });
  }

  /** Takes events as values, or as JSON Lines, which are sent as they are. 32 MiB at most. */
  append(thread: string, events: Json[] | string | Uint8Array): Promise<AppendAnswer> {
    const call = Array.isArray(events)
      ? { body: stringifyJson(events) }
      : { body: events, type: 'application/x-ndjson' };
    return this.#call('POST', ['threads', thread, 'events'], call);
  }

  command(automation: string, command: CommandRequest): Promise<CommandAnswer> {
    const body = stringifyJson({ ...command });
    return this.#call('POST', ['automations', automation, 'commands'], { body });
  }

  commandOutcome(automation: string, requestId: string): Promise<CommandAnswer> {
    return this.#call('GET', ['automations', automation, 'commands', requestId]);
  }

  status(automation: string): Promise<AutomationStatus> {
    return this.#call('GET', ['automations', automation, 'status']);
  }

  ledger(automation: string, query: LedgerQuery = {}): Promise<List<LedgerEntry>> {
    return this.#call('GET', ['automations', automation, 'ledger'], { query: { ...query } });
  }

  async #call<Answer>(method: string, segments: string[], call: Call = {}): Promise<Answer> {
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

  async #exchange(method: string, address: URL, { body, type = 'application/json' }: Call) {
    const signal = AbortSignal.timeout(this.#timeoutMs);
    const headers = {
      authorization: `Bearer ${this.#token}`,
      ...(body !== undefined && { 'content-type': type }),
    };
    try {
      const response = await request(address, {
        method,
        headers,
        body,
        signal,
        headersTimeout: 0,
        bodyTimeout: 0,
      });
      return { status: response.statusCode, text: await response.body.text() };
    } catch (error) {
      if (!signal.aborted) throw this.#transportProblem(error);
      throw new Problem(504, 'no_answer', `${this.#url} did not answer within ${this.#timeoutMs / 1000}s.`);
    }
  }

  #transportProblem(error: unknown): Problem {
    // A host with several addresses fails with one error for each.
    const cause = (error instanceof AggregateError ? error.errors[0] : error) as NodeJS.ErrnoException;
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

/**
 * Repeats a command until it is applied, or answers `pending` once `timeoutMs` has passed.
 * `send` must use one `request_id`, which makes the command take effect once.
 */
export async function untilApplied(
  send: () => Promise<CommandAnswer>,
  timeoutMs = DEFAULT_TIMEOUT_MS,
): Promise<CommandAnswer> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const answer = await send();
    if (answer.state === 'applied' || performance.now() >= deadline) return answer;
    await delay(PENDING_PAUSE_MS);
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
