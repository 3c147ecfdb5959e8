import { STATUS_CODES } from 'node:http';
import { excerpt } from '#documents/domain/wording';
import { DELIVERED, DriveFault, type Outcome } from '#plugin/outcome';

interface HttpAnswer {
  connection: string;
  status: number;
  retryAfter: string | undefined;
  /** Already scrubbed of secrets. */
  body: () => string;
}

const DEFAULT_DELAY_MS = 1000;
const LONGEST_DELAY_MS = 24 * 3_600_000;

/** `Retry-After` is a number of seconds or a date. */
function retryDelayMs(retryAfter: string | undefined, now: number): number {
  if (!retryAfter?.trim()) return DEFAULT_DELAY_MS;
  const delay = Number.isNaN(Number(retryAfter)) ? Date.parse(retryAfter) - now : Number(retryAfter) * 1000;
  return Number.isNaN(delay) ? DEFAULT_DELAY_MS : Math.min(LONGEST_DELAY_MS, Math.max(100, Math.ceil(delay)));
}

/** Continues a sentence about the server. */
export function describeStatus(status: number, scrubbedBody: string): string {
  const said = excerpt(scrubbedBody.replaceAll(/\s+/g, ' ').trim(), 300);
  const note = status >= 300 && status < 400 ? ' (redirects are not followed; change the URL)' : '';
  return `answered ${status} ${STATUS_CODES[status] ?? ''}`.trim() + (said ? `: ${said}` : '') + note;
}

export function credentialsRefused(connection: string, answered: string): DriveFault {
  const advice = "Correct the connection's credentials, or resume once they are accepted.";
  return new DriveFault(
    'blocked',
    'credentials_refused',
    `Connection "${connection}" ${answered}. ${advice}`,
  );
}

/**
 * Classifies an answer. Only 408 and 503 promise that the request was not acted on. Any other 5xx may come
 * after the effect, or from a gateway that lost the answer, so an at-most-once sink must not repeat it.
 */
export function httpOutcome({ connection, status, retryAfter, body }: HttpAnswer, now: number): Outcome {
  if (status < 300) return DELIVERED;
  const answered = describeStatus(status, body());
  if (status === 401 || status === 403) throw credentialsRefused(connection, answered);
  const error = { code: `http_${status}`, message: `The destination ${answered}` };
  if (status === 429)
    return { status: 'waiting', reason: 'rate_limited', delayMs: retryDelayMs(retryAfter, now), error };
  if (status === 408 || status === 503)
    return { status: 'failed', retry: true, error, outage: status === 503 };
  if (status >= 500) return { status: 'uncertain', error, outage: status === 502 || status === 504 };
  return { status: 'failed', retry: false, error };
}

/**
 * How long the answer to a read asks its client to wait, or null. Some APIs, such as GitHub's, say with 403 that a
 * quota is spent, and give the second at which it returns.
 */
export function requestedWaitMs(status: number, headers: Record<string, string>, now: number): number | null {
  const reset =
    headers['x-ratelimit-remaining'] === '0' ? Number(headers['x-ratelimit-reset']) - now / 1000 : NaN;
  const after = headers['retry-after'] ?? (reset > -60 ? String(Math.max(1, reset)) : undefined);
  const isAsked = status === 429 || (after !== undefined && (status === 403 || status === 503));
  return isAsked ? retryDelayMs(after, now) : null;
}
