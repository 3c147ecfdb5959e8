import type { ProblemBody } from './answers.js';

type Extras = Omit<ProblemBody, 'type' | 'title' | 'status' | 'code' | 'detail'>;

/** Node has these too, but a browser does not. */
const TITLES: Record<number, string> = {
  400: 'Bad Request',
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'Not Found',
  409: 'Conflict',
  413: 'Payload Too Large',
  414: 'URI Too Long',
  415: 'Unsupported Media Type',
  422: 'Unprocessable Entity',
  429: 'Too Many Requests',
  500: 'Internal Server Error',
  502: 'Bad Gateway',
  503: 'Service Unavailable',
  504: 'Gateway Timeout',
};

/** A refusal with a stable `code`. Services throw it, and the client throws it again at the caller. */
export class Problem extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
    readonly extras: Extras = {},
  ) {
    super(detail);
  }

  static from({ type: _type, title: _title, status, code, detail, ...extras }: ProblemBody): Problem {
    return new Problem(status, code, detail, extras);
  }

  toJSON(): ProblemBody {
    const { status, code, message: detail } = this;
    const title = TITLES[status] ?? 'Error';
    return { type: `urn:pawl:problem:${code}`, title, status, code, detail, ...this.extras };
  }
}
