import { NOT_SENT, type Outcome } from '#plugin/outcome';
import { httpOutcome } from './domain/http-outcome.js';
import { OUTSIDE_BASE } from './domain/request-template.js';
import type { HttpClient, HttpResult } from './http-client.js';

/** What a request's result means for the item or the step that it was sent for. */
export function outcomeOfResult(client: HttpClient, result: HttpResult): Outcome {
  switch (result.kind) {
    case 'not_sent':
      return NOT_SENT;
    case 'outside_base':
      return OUTSIDE_BASE;
    case 'unanswered': {
      const code = result.timedOut ? 'timeout' : 'reply_lost';
      const message = `The request was sent, but its outcome is unknown: ${result.cause}`;
      return { status: 'uncertain', error: { code, message }, outage: true };
    }
    case 'answered': {
      const { status, headers } = result;
      const body = () => client.scrub(result.body);
      const retryAfter = headers['retry-after']?.toString();
      return httpOutcome({ connection: client.name, status, retryAfter, body }, Date.now());
    }
  }
}
