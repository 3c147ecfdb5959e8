import { type ArgumentsHost, Catch, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { throwError } from 'rxjs';
import type { Problem } from '#client/problem';
import { asProblem } from './as-problem.js';
import type { Logger } from './logger.js';

export function sendProblem(reply: FastifyReply, problem: Problem): FastifyReply {
  if (problem.status === 401) void reply.header('www-authenticate', 'Bearer');
  return reply.status(problem.status).type('application/problem+json').send(JSON.stringify(problem));
}

/** Every failure, over HTTP or the bus, leaves as an RFC 9457 problem. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly log: Logger) {}

  catch(error: unknown, host: ArgumentsHost) {
    const problem = asProblem(error, this.log);
    if (host.getType() === 'rpc') return throwError(() => problem);
    void sendProblem(host.switchToHttp().getResponse(), problem);
    return undefined;
  }
}
