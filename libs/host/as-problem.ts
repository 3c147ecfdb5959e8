import { JetStreamApiError, JetStreamError } from '@nats-io/jetstream';
import { errors } from '@nats-io/transport-node';
import { Problem } from '#client/problem';
import type { Logger } from './logger.js';

/** Socket errors, and the SQLSTATE classes of a lost connection, a deadlock, an overload, a shutdown or a lock time-out. */
const DEPENDENCY_DOWN = /^(E[A-Z]{4,}|EAI_AGAIN|08...|40...|53...|57...|55P03)$/;

/** A cluster has not all the nodes up that a new stream needs. */
const TOO_FEW_NODES = 10_005;

/** What pg, TypeORM and NATS say without a code. */
const CONNECTION_LOST =
  /^Connection terminated|is not queryable|^Query runner already released|timeout exceeded when trying to connect|jetstream is not enabled/;

/** Whether Pawl's own Postgres or NATS failed, so that the same work may pass later. */
export function isOutage(error: unknown): boolean {
  const { code, message } = (error ?? {}) as Record<string, unknown>;
  return (
    error instanceof errors.TimeoutError ||
    error instanceof errors.RequestError ||
    error instanceof JetStreamError ||
    (error instanceof JetStreamApiError && (error.status === 503 || error.code === TOO_FEW_NODES)) ||
    DEPENDENCY_DOWN.test(String(code)) ||
    CONNECTION_LOST.test(String(message))
  );
}

/** Turns anything thrown into an answer. The details of an unexpected error go to the log alone. */
export function asProblem(error: unknown, log: Logger): Problem {
  if (error instanceof Problem) return error;
  const { statusCode, status = statusCode, message } = error as Record<string, unknown>;
  if (typeof status === 'number' && status < 500 && !('apiError' in (error as object))) {
    return new Problem(status, status === 404 ? 'not_found' : 'invalid_request', String(message));
  }
  log.error({ err: error }, 'A request failed');
  return isOutage(error)
    ? new Problem(503, 'unavailable', 'Pawl cannot reach its Postgres or NATS just now. Try again shortly.')
    : new Problem(500, 'internal_error', 'The request failed unexpectedly. The service log has the cause.');
}
