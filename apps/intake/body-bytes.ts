import type { IncomingMessage } from 'node:http';
import { createParamDecorator } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { Problem } from '#client/problem';
import { describeBytes, LIMITS } from '#documents/domain/limits';
import { collectGarbage } from '#host/heap';

export type Bytes = AsyncIterable<Uint8Array>;

/** The request's body, chunk by chunk, up to the size limit. A chunk is emptied when the next is asked for. */
export const BodyBytes = createParamDecorator((_, context) =>
  readBytes(context.switchToHttp().getRequest<FastifyRequest>().raw),
);

/** Before a body grows past this, the garbage of earlier ones is collected. */
export const LARGE_BYTES = 8 * 2 ** 20;

function tooLarge(): Problem {
  const limit = describeBytes(LIMITS.requestBytes);
  const detail = `The request body is larger than max_request_bytes, the limit of ${limit}. Send it in parts.`;
  return new Problem(413, 'body_too_large', detail);
}

async function* readBytes(request: IncomingMessage): Bytes {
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
