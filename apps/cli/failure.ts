import { Problem } from '#client/problem';

/** A place in an input file. Lines and columns count from 1. */
export interface Place {
  file: string;
  line: number;
  column?: number;
}

export interface Finding extends Place {
  code: string;
  message: string;
  /** Where in its document, such as `transform.map.total`. */
  path?: string;
  /** The source line, only where it cannot hold a secret. */
  excerpt?: string;
}

interface Details {
  /** What to do next. */
  hint?: string;
  errors?: Finding[];
  appended?: number;
  request_id?: string;
  /** The run that goes on. */
  run?: string;
}

/** The code of wrong usage, which exits 2. */
export const USAGE = 'usage';

/** Why a command failed, in a form that both the text and the JSON output can show. */
export class Failure extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly details: Details = {},
  ) {
    super(message);
  }
}

const FILE_ERRORS: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  EACCES: 'permission denied',
  EISDIR: 'it is a folder',
};

export function unreadable(path: string, error: unknown): Failure {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return new Failure('unreadable_file', `Cannot read ${path}: ${FILE_ERRORS[code] ?? message}.`);
}

/** Adds what to do next to the refusals that `hints` names by their code. */
export async function withHints<Result>(
  hints: Record<string, string>,
  work: Promise<Result>,
): Promise<Result> {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof Problem) || !Object.hasOwn(hints, error.code)) throw error;
    throw new Failure(error.code, error.message, { hint: hints[error.code] });
  }
}

/** Whether the server may only be restarting, so that asking again can help. */
export function isOutage(error: unknown): error is Problem {
  return error instanceof Problem && error.status >= 500;
}
