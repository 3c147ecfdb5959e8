import { CommanderError } from 'commander';
import { Problem } from '#client/problem';
import { messageOf } from '#documents/domain/wording';
import { Failure, USAGE } from '../failure.js';
import { flushed, note, printJson } from '../terminal/output.js';
import { failureView } from '../views/failure.js';

const HINTS: Record<string, string> = {
  server_unreachable: 'Check that it is running (`pawl dev` starts one), or set PAWL_URL to its address.',
  unexpected_answer: "Check that PAWL_URL is the server's address, without /api/v1.",
  not_found: '`pawl get` lists the documents that this token may read, and `pawl workflow list` the runs.',
  request_conflict: 'Use another --request-id, or leave it out.',
};

const TOKEN_HINT = 'Check that PAWL_TOKEN is a token of this server.';

/** Explains a failure on standard error, and with `--json` on standard output too. Returns the exit code. */
export async function reportFailure(error: unknown, json: boolean): Promise<number> {
  if (error instanceof CommanderError) {
    const detail =
      error.code === 'commander.help' ? 'missing command' : error.message.replace(/^error: /, '');
    if (json && error.exitCode !== 0) printJson({ code: USAGE, detail });
    await flushed();
    return error.exitCode === 0 ? 0 : 2;
  }
  const failure = asFailure(error);
  if (json) printJson({ code: failure.code, detail: failure.message, ...failure.details });
  note(...failureView(failure));
  await flushed();
  return failure.code === USAGE ? 2 : 1;
}

function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (error instanceof Problem) {
    const hint = error.status === 401 ? TOKEN_HINT : HINTS[error.code];
    return new Failure(error.code, error.message, hint === undefined ? {} : { hint });
  }
  return new Failure('failed', messageOf(error));
}
