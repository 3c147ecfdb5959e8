import { STATUS_CODES } from 'node:http';
import type { ProblemBody } from './answers.js';

type Extras = Omit<ProblemBody, 'type' | 'title' | 'status' | 'code' | 'detail'>;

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
    const title = STATUS_CODES[status] ?? 'Error';
    return { type: `urn:pawl:problem:${code}`, title, status, code, detail, ...this.extras };
  }
}
