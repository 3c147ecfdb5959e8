import type { IncomingMessage } from 'node:http';
import { createParamDecorator } from '@nestjs/common';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Principal } from '#access/entities';
import { authenticate } from '#access/tokens';
import type { List } from '#client/answers';
import { Problem } from '#client/problem';
import { describeBytes, LIMITS } from '#documents/domain/limits';
import { shared } from '#database/batcher';
import type { Database } from '#database/database';
import { stringifyJson } from '#expression/json';
import { asProblem } from '#host/as-problem';
import { collectGarbage } from '#host/heap';
import type { Logger } from '#host/logger';
import { sendProblem } from '#host/problem.filter';
import { CONSOLE_ROUTES, serveConsole } from './console-files.js';

export const API = 'api/v1';

/** A delivery's signature stands in for a token. */
export const HOOK_ROUTES = ['/hooks/:thread', `/${API}/hooks/:thread`];

const OPEN_ROUTES = new Set([
  '/health/live',
  '/health/ready',
  '/metrics',
  `/${API}/openapi.json`,
  ...HOOK_ROUTES,
  ...CONSOLE_ROUTES,
]);
/** It checks the token itself, in the one query that it makes before it reads the body. */
const APPEND_ROUTE = `/${API}/threads/:name/events`;
const callers = new WeakMap<FastifyRequest, Principal>();

/** The principal whose token came with the request. */
export const Caller = createParamDecorator((_, context) => callers.get(context.switchToHttp().getRequest()));

export type Bytes = AsyncIterable<Uint8Array>;

/** The request's body, chunk by chunk, up to the size limit. A chunk is emptied when the next is asked for. */
export const BodyBytes = createParamDecorator((_, context) =>
  readBytes(context.switchToHttp().getRequest<FastifyRequest>().raw),
);

/** Before a body grows past this, the garbage of earlier ones is collected. */
export const LARGE_BYTES = 8 * 2 ** 20;

async function* readBytes(request: IncomingMessage): Bytes {
  const limit = describeBytes(LIMITS.requestBytes);
  const tooLarge = () =>
    new Problem(
      413,
      'body_too_large',
      `The request body is larger than max_request_bytes, the limit of ${limit}. Send it in parts.`,
    );
  let bytes = 0;
  try {
    if (Number(request.headers['content-length']) > LIMITS.requestBytes) throw tooLarge();
    for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<
      Buffer<ArrayBuffer>
    >) {
      if (bytes <= LARGE_BYTES && bytes + chunk.length > LARGE_BYTES) collectGarbage();
      if ((bytes += chunk.length) > LIMITS.requestBytes) throw tooLarge();
      yield chunk;
      release(chunk);
    }
  } catch (error) {
    throw error instanceof Problem
      ? error
      : new Problem(400, 'invalid_request', 'The request ended before its body did.');
  } finally {
    // What is left of a refused body is dropped as it arrives, so that its sender can still read the answer.
    request.on('data', release).resume();
  }
}

/** Frees a chunk at once. The collector would let over 100 MB of them gather, since they fill no heap. */
function release({ buffer, byteLength }: Buffer<ArrayBuffer>): void {
  if (byteLength === buffer.byteLength) buffer.transfer(0);
}

/** A page of `limit` items, from a list that was asked for one more. */
export function pageByName<Item extends { name: string }>(found: Item[], limit: number): List<Item> {
  return { items: found.slice(0, limit), next: found.length > limit ? found[limit - 1]!.name : null };
}

export function configureHttp(server: FastifyInstance, database: Database, log: Logger): void {
  const callerOf = shared((authorization?: string) => authenticate(database, authorization));
  // A hook rather than a guard: it covers every route by default, and runs before a body is read.
  server.addHook('onRequest', async (request, reply) => {
    const { url = '' } = request.routeOptions;
    if (OPEN_ROUTES.has(url) || (url === APPEND_ROUTE && request.method === 'POST')) return undefined;
    try {
      callers.set(request, await callerOf(request.headers.authorization));
      return undefined;
    } catch (error) {
      return sendProblem(reply, asProblem(error, log));
    }
  });
  // Bodies stay streams whatever their content type says, and answers keep their numbers exact.
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('*', (_request, _stream, done) => done(null));
  server.setReplySerializer(stringifyJson);
  serveConsole(server);
}
