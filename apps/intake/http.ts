import { createParamDecorator } from '@nestjs/common';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Principal } from '#access/entities';
import { authenticate } from '#access/tokens';
import type { List } from '#client/answers';
import { shared } from '#database/batcher';
import type { Database } from '#database/database';
import { stringifyJson } from '#expression/json';
import { asProblem } from '#host/as-problem';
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
