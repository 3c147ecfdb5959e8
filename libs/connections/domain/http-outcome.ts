import { STATUS_CODES } from 'node:http';
import { excerpt } from '#documents/domain/wording';
import { DELIVERED, DriveFault, type Outcome } from '#plugin/outcome';

export interface HttpAnswer {
  connection: string;
  status: number;
  retryAfter: string | undefined;
  /** Already scrubbed of secrets. */
  body: () => string;
}

const DEFAULT_DELAY_MS = 1000;
const LONGEST_DELAY_MS = 24 * 3_600_000;

/** `Retry-After` is a number of seconds or a date. */
export function retryDelayMs(retryAfter: string | undefined, now: number): number {
  if (!retryAfter?.trim()) return DEFAULT_DELAY_MS;
  const delay = Number.isNaN(Number(retryAfter)) ? Date.parse(retryAfter) - now : Number(retryAfter) * 1000;
  return Number.isNaN(delay) ? DEFAULT_DELAY_MS : Math.min(LONGEST_DELAY_MS, Math.max(100, Math.ceil(delay)));
}

/**
 * Classifies an answer. Only 408 and 503 promise that the request was not acted on. Any other 5xx may come
 * after the effect, or from a gateway that lost the answer, so an at-most-once sink must not repeat it.
 */
export function httpOutcome({ connection, status, retryAfter, body }: HttpAnswer, now: number): Outcome {
  if (status < 300) return DELIVERED;
  const said = excerpt(body().replaceAll(/\s+/g, ' ').trim(), 300);
  const answered = `answered ${status} ${STATUS_CODES[status] ?? ''}`.trim() + (said ? `: ${said}` : '');
  if (status === 401 || status === 403) {
    const advice = "Correct the connection's credentials, or resume once the destination accepts them.";
    throw new DriveFault(
      'blocked',
      'credentials_refused',
      `Connection "${connection}" ${answered}. ${advice}`,
    );
  }
  const note = status < 400 ? ' (redirects are not followed; change the URL)' : '';
  const error = { code: `http_${status}`, message: `The destination ${answered}${note}` };
  if (status === 429)
    return { status: 'waiting', reason: 'rate_limited', delayMs: retryDelayMs(retryAfter, now), error };
  if (status === 408 || status === 503)
    return { status: 'failed', retry: true, error, outage: status === 503 };
  if (status >= 500) return { status: 'uncertain', error, outage: status === 502 || status === 504 };
  return { status: 'failed', retry: false, error };
}
