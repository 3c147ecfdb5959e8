import { type Json, memberOf, parseJson } from '#expression/json';
import { DriveFault } from '#plugin/outcome';
import type { ClientContext } from './connection-type.js';
import { basicAuthorization, isHeaderValue } from './domain/headers.js';
import { describeStatus } from './domain/http-outcome.js';
import { scrubber } from './domain/masking.js';
import {
  type Credential,
  type Credentials,
  HttpClient,
  type HttpDocument,
  type OAuth,
} from './http-client.js';

interface Token extends Credential {
  fetchedAt: number;
  renewAt: number;
  expiresAt: number;
  /** It replaces one that was refused, and has not been accepted itself. */
  isOnTrial: boolean;
}

const RENEW_EARLY_MS = 60_000;
/** A token that has lain unused for longer may have been revoked like any other. */
const TRIAL_MS = 30_000;
/** Answers to requests in flight may still echo an earlier token. */
const SCRUBBED_TOKENS = 32;
const TO_THE_END = { stop: new AbortController().signal, timeLeftMs: () => Infinity };

/** RFC 6749 has both parts encoded before they are joined. */
export const clientAuthorization = ({ client_id, client_secret }: OAuth) =>
  basicAuthorization(
    [client_id, client_secret].map((part) => encodeURIComponent(part.toWellFormed())).join(':'),
  );

/** The OAuth 2 client credentials grant. Requests share one token, and one fetch of the next. */
export class ClientCredentials implements Credentials {
  readonly #endpoint: HttpClient;
  readonly #name: string;
  #token: Token | undefined;
  #fetching: Promise<Token> | undefined;
  #wasRefused = false;
  /** Servers must take the client in a Basic header, yet some take it only in the body. */
  #isInBody = false;
  #issued: string[] = [];

  constructor(
    { name, timeout }: HttpDocument,
    private readonly auth: OAuth,
    context: ClientContext,
  ) {
    this.#name = name;
    this.#endpoint = new HttpClient(
      { name, url: auth.token_url, timeout, concurrency: 1 },
      undefined,
      context,
    );
  }

  current(): Token | Promise<Token> {
    if (this.#token && Date.now() < this.#token.renewAt) return this.#token;
    return (this.#fetching ??= this.#renew().finally(() => (this.#fetching = undefined)));
  }

  answered(token: Token, status: number): boolean {
    if (status !== 401) return (token.isOnTrial = false);
    if (token === this.#token) [this.#token, this.#wasRefused] = [undefined, true];
    return !token.isOnTrial || Date.now() - token.fetchedAt > TRIAL_MS;
  }

  scrub(text: string): string {
    return scrubber(this.#issued)(text);
  }

  close(): Promise<void> {
    return this.#endpoint.close();
  }

  async #renew(): Promise<Token> {
    try {
      this.#token = await this.#fetch();
      this.#wasRefused = false;
    } catch (error) {
      const leftMs = this.#token ? this.#token.expiresAt - Date.now() : 0;
      if (!this.#token || leftMs <= 0) throw error;
      this.#token.renewAt = Date.now() + leftMs / 2;
    }
    return this.#token;
  }

  async #fetch(): Promise<Token> {
    const askedAt = Date.now();
    let answer = await this.#ask(this.#isInBody);
    if ([400, 401, 403].includes(answer.status)) {
      const other = await this.#ask(!this.#isInBody);
      if (other.status < 300) this.#isInBody = !this.#isInBody;
      if (other.status < 300 || isPassing(other.status)) answer = other;
    }
    const { status, body } = answer;
    if (status >= 300) throw this.#refusal(status, body);
    const value = memberOf(body, 'access_token');
    if (typeof value !== 'string' || !value || !isHeaderValue(value))
      throw this.#down('gave no "access_token"');
    this.#issued = [value, encodeURIComponent(value), ...this.#issued].slice(0, 2 * SCRUBBED_TOKENS);
    const seconds = Number(memberOf(body, 'expires_in'));
    const lifeMs = seconds > 0 ? seconds * 1000 : Infinity;
    return {
      header: `Bearer ${value}`,
      fetchedAt: Date.now(),
      renewAt: askedAt + lifeMs - Math.min(RENEW_EARLY_MS, lifeMs / 4),
      expiresAt: askedAt + lifeMs,
      isOnTrial: this.#wasRefused,
    };
  }

  async #ask(isInBody: boolean): Promise<{ status: number; body: Json }> {
    const { client_id, client_secret, scope = [], audience, resource } = this.auth;
    const fields = Object.entries({
      grant_type: 'client_credentials',
      scope: [scope].flat().join(' '),
      audience,
      resource,
      ...(isInBody && { client_id, client_secret }),
    }).filter((field): field is [string, string] => Boolean(field[1]));
    const headers = {
      accept: 'application/json',
      'content-type': 'application/x-www-form-urlencoded',
      ...(!isInBody && { authorization: clientAuthorization(this.auth) }),
    };
    const body = new URLSearchParams(fields).toString();
    const result = await this.#endpoint
      .send({ method: 'POST', path: '', headers, body, idempotencyKey: null }, TO_THE_END)
      .catch((error: Error) => Promise.reject(this.#down(`cannot be reached: ${String(error.cause)}`)));
    if (result.kind !== 'answered')
      throw this.#down(`did not answer${'cause' in result ? `: ${result.cause}` : ''}`);
    try {
      return { status: result.status, body: parseJson(result.body) };
    } catch {
      return { status: result.status, body: null };
    }
  }

  /** Only the two fields that RFC 6749 has for errors are repeated, since the rest may hold a token. */
  #refusal(status: number, body: Json): DriveFault {
    const said = ['error', 'error_description'].map((name) => memberOf(body, name));
    const text = this.#endpoint.scrub(this.scrub(said.filter((each) => typeof each === 'string').join(', ')));
    const answered = describeStatus(status, text);
    if (isPassing(status)) return this.#down(answered);
    const advice = 'Correct its auth, or resume once the client is accepted.';
    const message = `The token endpoint of connection "${this.#name}" ${answered}. ${advice}`;
    return new DriveFault('blocked', 'credentials_refused', message);
  }

  #down(what: string): DriveFault {
    return new DriveFault(
      'degraded',
      'token_unavailable',
      `The token endpoint of connection "${this.#name}" ${what}`,
    );
  }
}

const isPassing = (status: number) => status >= 500 || status === 408 || status === 429;
