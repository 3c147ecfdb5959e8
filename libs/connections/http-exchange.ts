import type { IncomingHttpHeaders } from 'node:http';
import { promisify } from 'node:util';
import { brotliDecompress, unzip } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { messageOf } from '#documents/domain/wording';

export interface Answer {
  kind: 'answered';
  status: number;
  headers: IncomingHttpHeaders;
  /** Decompressed. */
  bytes: Buffer;
  readonly body: string;
  /** Why the body is not whole, if it is not. */
  cut: 'too_large' | 'broken' | null;
}

export type Exchange =
  | Answer
  /** It was sent, or partly sent, and no status came back. */
  | { kind: 'unanswered'; timedOut: boolean; cause: string }
  | { kind: 'unreached'; cause: string };

interface Limits {
  /** For the body, both as it is sent and decompressed. */
  maxBytes: number;
  /** Asked once there is a connection. */
  timeMs(): number;
  cancel: AbortSignal | undefined;
}

const inflate = promisify(unzip);
const DECODERS = new Map([
  ['gzip', inflate],
  ['x-gzip', inflate],
  ['deflate', inflate],
  ['br', promisify(brotliDecompress)],
]);

/** One request and its answer. */
export async function exchange(pool: Dispatcher, request: Dispatcher.DispatchOptions, limits: Limits) {
  const result = await dispatch(pool, request, limits);
  if (result.kind !== 'answered' || result.bytes.length === 0) return result;
  const decode = DECODERS.get(String(result.headers['content-encoding']).toLowerCase());
  if (!decode) return result;
  try {
    result.bytes = await decode(result.bytes, { maxOutputLength: limits.maxBytes });
  } catch (error) {
    result.bytes = Buffer.alloc(0);
    result.cut ??= (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE' ? 'too_large' : 'broken';
  }
  return result;
}

/** The low-level API is the one that tells a request that never left from one whose answer was lost. */
function dispatch(pool: Dispatcher, request: Dispatcher.DispatchOptions, limits: Limits): Promise<Exchange> {
  const { maxBytes, cancel } = limits;
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let size = 0;
    let head: { status: number; headers: IncomingHttpHeaders } | undefined;
    let started: Dispatcher.DispatchController | undefined;
    let timer: NodeJS.Timeout | undefined;
    let timedOut = false;
    const finish = (error?: Error) => {
      clearTimeout(timer);
      cancel?.removeEventListener('abort', giveUp);
      const cause = error ? messageOf(error) : '';
      const cut = size > maxBytes ? 'too_large' : error ? 'broken' : null;
      if (head) resolve(new Answered(head.status, head.headers, Buffer.concat(chunks), cut));
      else resolve(started ? { kind: 'unanswered', timedOut, cause } : { kind: 'unreached', cause });
    };
    const giveUp = () => {
      const error = new Error('no answer before the deadline');
      if (started) started.abort(error);
      else finish(error);
    };
    cancel?.addEventListener('abort', giveUp);
    pool.dispatch(
      { ...request, idempotent: false },
      {
        onRequestStart: (controller) => {
          const limitMs = cancel?.aborted ? 0 : Math.ceil(limits.timeMs());
          if (limitMs <= 0) return controller.abort(new Error('no connection before the deadline'));
          started = controller;
          timer = setTimeout(() => {
            timedOut = true;
            controller.abort(new Error(`no answer within ${limitMs} ms`));
          }, limitMs);
        },
        onResponseStart: (_, status, headers) => {
          if (status >= 200) head = { status, headers };
        },
        onResponseData: (controller, chunk) => {
          chunks.push(chunk);
          if ((size += chunk.length) > maxBytes) controller.abort(new Error('enough was read'));
        },
        onResponseEnd: () => finish(),
        onResponseError: (_, error) => finish(error),
      },
    );
  });
}

class Answered implements Answer {
  readonly kind = 'answered';

  constructor(
    readonly status: number,
    readonly headers: IncomingHttpHeaders,
    public bytes: Buffer,
    public cut: Answer['cut'],
  ) {}

  get body(): string {
    return new TextDecoder().decode(this.bytes);
  }
}
