import { createParamDecorator } from '@nestjs/common';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Principal } from '#access/entities';
import { authenticate } from '#access/tokens';
import type { Database } from '#database/database';
import { stringifyJson } from '#expression/json';
import { asProblem } from '#host/as-problem';
import type { Logger } from '#host/logger';
import { sendProblem } from '#host/problem.filter';

export const API = 'api/v1';

const OPEN_ROUTES = new Set(['/health/live', '/health/ready']);
const callers = new WeakMap<FastifyRequest, Principal>();

/** The principal whose token came with the request. */
export const Caller = createParamDecorator((_, context) => callers.get(context.switchToHttp().getRequest()));

export function configureHttp(server: FastifyInstance, database: Database, log: Logger): void {
  // A hook rather than a guard: it covers every route by default, and runs before a body is read.
  server.addHook('onRequest', async (request, reply) => {
    if (OPEN_ROUTES.has(request.routeOptions.url ?? '')) return undefined;
    try {
      callers.set(request, await authenticate(database, request.headers.authorization));
      return undefined;
    } catch (error) {
      return sendProblem(reply, asProblem(error, log));
    }
  });
  // Bodies stay bytes whatever their content type says, and answers keep their numbers exact.
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('*', { parseAs: 'buffer' }, (_, body, done) => done(null, body));
  server.setReplySerializer(stringifyJson);
}
