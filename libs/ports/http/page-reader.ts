import { flatHeaders } from '#connections/domain/headers';
import { credentialsRefused, describeStatus, requestedWaitMs } from '#connections/domain/http-outcome';
import { withoutParameters } from '#connections/domain/request-path';
import { compileRequestTemplate, withQuery } from '#connections/domain/request-template';
import type { HttpClient } from '#connections/http-client';
import type { Answer } from '#connections/http-exchange';
import { describeFinding } from '#documents/domain/finding';
import { describeBytes, LIMITS } from '#documents/domain/limits';
import { excerpt } from '#documents/domain/wording';
import { ExpressionError } from '#expression/compile';
import { isJsonObject, type Json, type JsonObject, stringifyJson } from '#expression/json';
import { DriveFault } from '#plugin/outcome';
import { readOneValue } from '#threads/domain/one-value';
import { MalformedInput } from '#threads/domain/split-values';
import { digest } from '../digest.js';
import { nextLink } from './domain/link-header.js';
import { signOfMore } from './domain/more-pages.js';
import { compilePages, type PagesConfig } from './domain/pages-config.js';
import { advance, type Position } from './domain/position.js';

export interface ReadPage {
  records: Json[];
  /** What the config's expressions see of the page. */
  scope: JsonObject;
  /** Null at the end of the listing. */
  next: Position | PageFault | null;
}

/** A page that was answered, but is of no use. `status` is set if the API refused it. */
export class PageFault extends DriveFault {
  constructor(
    code: string,
    message: string,
    readonly status?: number,
  ) {
    super('degraded', code, message);
  }

  /** The inherited test goes by name, which every `DriveFault` shares. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof DriveFault && value.constructor === PageFault;
  }
}

const HEADERS = { accept: 'application/json', 'accept-encoding': 'gzip' };
/** A page is held whole. At twice these limits a worker took 390 MB. */
const ROWS_PER_PAGE_LIMIT = 2;
const MOST_RECORDS = 25_000;

const withParameter = (path: string, name: string, value: Json) =>
  withQuery(
    withoutParameters(path, (each) => each === name),
    { [name]: value },
  );

/** Reads one page of a listing. Whatever is not plainly a whole page throws, so nothing passes for an empty one. */
export class PageReader {
  readonly expressions: ReturnType<typeof compilePages>;

  constructor(
    private readonly config: PagesConfig,
    private readonly client: HttpClient,
  ) {
    this.expressions = compilePages(config);
  }

  /** `since` is for the first page; the later ones inherit it or are the API's own links. */
  async read(position: Position, since: Json, signal: AbortSignal): Promise<ReadPage | { waitMs: number }> {
    const { page } = position;
    const path = position.path === null ? this.#firstPath(since) : decodeURIComponent(position.path);
    const maxAnswerBytes = LIMITS.rowBytes * ROWS_PER_PAGE_LIMIT;
    const answer = await this.#get(path, page, maxAnswerBytes, signal);
    const headers = flatHeaders(answer.headers);
    const waitMs = requestedWaitMs(answer.status, headers, Date.now());
    if (waitMs !== null) return { waitMs };
    if (answer.status >= 300) {
      const answered = describeStatus(answer.status, this.client.scrub(answer.body));
      if (answer.status === 401 || answer.status === 403)
        throw credentialsRefused(this.client.name, answered);
      throw this.fault(page, `http_${answer.status}`, `the API ${answered}`, answer.status);
    }
    if (answer.cut === 'broken') throw this.fault(page, 'page_incomplete', 'the answer was cut short');
    if (answer.cut) {
      const limit = `${describeBytes(maxAnswerBytes)}, ${ROWS_PER_PAGE_LIMIT} times max_row_bytes`;
      throw this.fault(
        page,
        'page_too_large',
        `the answer is larger than ${limit}; ask for smaller pages in "query"`,
      );
    }
    const scope = { body: this.#parse(answer, page), headers, page };
    const records = this.#evaluate('items', scope);
    if (records instanceof PageFault) throw records;
    if (!Array.isArray(records))
      throw this.fault(
        page,
        'invalid_page',
        `source.config.items must give a list, not ${this.show(records)}`,
      );
    if (records.length > MOST_RECORDS)
      throw this.fault(
        page,
        'page_too_large',
        `it has more than ${MOST_RECORDS} records; ask for smaller pages in "query"`,
      );
    return { records, scope, next: this.#next(position, path, records, scope) };
  }

  fault(page: number, code: string, what: string, status?: number): PageFault {
    return new PageFault(
      code,
      `Page ${page} from connection "${this.client.name}": ${this.client.scrub(what)}`,
      status,
    );
  }

  /** Scrubbed before it is cut, since half a secret would not be found. */
  show(value: Json): string {
    return excerpt(this.client.scrub(stringifyJson(value)), 200);
  }

  #firstPath(since: Json): string {
    const target = compileRequestTemplate(this.config, [])({});
    if ('status' in target)
      throw new DriveFault('blocked', 'invalid_path', 'source.config.path has an empty segment');
    return since === null ? target.path : withParameter(target.path, this.config.since!.param, since);
  }

  async #get(path: string, page: number, maxAnswerBytes: number, signal: AbortSignal): Promise<Answer> {
    const request = {
      method: 'GET',
      path,
      headers: HEADERS,
      body: null,
      idempotencyKey: null,
      maxAnswerBytes,
    };
    const result = await this.client
      .send(request, { stop: signal, cancel: signal, timeLeftMs: () => Infinity })
      .catch((error: unknown) => {
        const isUnreached = error instanceof DriveFault && error.code === 'destination_down';
        throw isUnreached ? new DriveFault('degraded', 'source_down', error.message) : error;
      });
    if (result.kind === 'answered') return result;
    if (result.kind === 'outside_base')
      throw this.fault(page, 'path_outside_base', "it lies outside the connection's URL");
    throw this.fault(
      page,
      'source_down',
      'cause' in result ? result.cause : 'there was no turn to ask for it in time',
    );
  }

  #parse(answer: Answer, page: number): Json {
    try {
      return readOneValue(answer.bytes).value;
    } catch (error) {
      if (!(error instanceof MalformedInput)) throw error;
      const starts = `It starts ${this.show(answer.body.slice(0, 65_536))}`;
      throw this.fault(page, 'invalid_page', `the answer is not usable JSON: ${error.message}. ${starts}`);
    }
  }

  #evaluate(name: 'items' | 'next', scope: JsonObject): Json | PageFault {
    try {
      return this.expressions[name](scope);
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      return this.fault(scope.page as number, 'invalid_page', describeFinding(error));
    }
  }

  #next(
    position: Position,
    path: string,
    records: Json[],
    scope: JsonObject & { headers: Record<string, string> },
  ) {
    const { next: config } = this.config;
    const refuse = (code: string, what: string) => this.fault(position.page, code, what);
    const value = config ? this.#evaluate('next', scope) : nextLink(scope.headers.link);
    if (value instanceof PageFault) return value;
    // After a first page with a Link header, that header has the last word.
    const sign = value === null && !config && position.page === 1 && signOfMore(scope.body!);
    if (sign) {
      const advice = 'Say in source.config.next how to ask for the next';
      return refuse(
        'next_missing',
        `${sign} shows that more pages follow, but there is no Link header. ${advice}`,
      );
    }
    if (value === null || value === '') return null;
    const isUsable = config?.param
      ? !isJsonObject(value) && typeof value !== 'boolean'
      : typeof value === 'string';
    if (!isUsable)
      return refuse(
        'invalid_page',
        `source.config.next gives ${this.show(value)}; give null to end the listing`,
      );
    const next = config?.param
      ? withParameter(path, config.param, value)
      : this.client.follow(path, value as string);
    if (next === null) {
      const link = this.show((value as string).split('?', 1)[0]!);
      return refuse('path_outside_base', `its next link, ${link}, leads outside the connection's URL`);
    }
    const after = advance(position, {
      path,
      next,
      records: records.length > 0 ? digest(stringifyJson(records)) : null,
    });
    return typeof after === 'string' ? refuse('listing_loops', `the listing loops: ${after}`) : after;
  }
}
