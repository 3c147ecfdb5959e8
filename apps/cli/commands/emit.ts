import { eventChecker } from '#threads/domain/event';
import { MalformedInput, type RawValue } from '#threads/domain/split-values';
import { Appender } from '../events/appender.js';
import { type EventShape, eventText, shapeHint } from '../events/event-text.js';
import { checkThenSend, sendAsItArrives } from '../events/send.js';
import { Failure } from '../failure.js';
import { connect } from '../server.js';
import { counted, duration } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { note, print, printJson } from '../terminal/output.js';
import { paint } from '../terminal/paint.js';
import { during } from '../terminal/progress.js';

export interface EmitOptions extends EventShape {
  file?: string;
  follow?: boolean;
  json: boolean;
}

export async function emit(thread: string, { file, follow, json, ...shape }: EmitOptions): Promise<void> {
  const path = file === '-' ? undefined : file;
  const client = connect();
  const checkEvent = eventChecker(await during('Connecting', () => client.get('threads', thread)));
  const appender = new Appender(client, thread, path ?? '<stdin>');
  const textOf = eventText(shape);
  let hint: string | undefined;
  const check = (value: RawValue): string => {
    try {
      return checkEvent({ text: textOf(value), line: value.line }).text;
    } catch (error) {
      if (error instanceof MalformedInput) hint = shapeHint(value, error, shape);
      throw error;
    }
  };

  if (path === undefined && process.stdin.isTTY) note(paint.dim('Type the events. Ctrl-D ends the input.'));
  const started = performance.now();
  try {
    const emission = { appender, shape, check };
    await (follow ? sendAsItArrives(emission) : checkThenSend(path, emission));
  } catch (error) {
    throw withProgress(error as Error, appender, hint);
  }

  const { appended, duplicates } = appender;
  if (json) return printJson({ appended, duplicates });
  const repeats = duplicates > 0 ? ` Left out ${counted(duplicates, 'duplicate')}, by id.` : '';
  print(
    `Appended ${counted(appended, 'event')} to ${inert(thread)} in ${duration(performance.now() - started)}.${repeats}`,
  );
}

/** Whatever went wrong, the reader learns how much of the input is stored. */
function withProgress(error: Error, appender: Appender, hint: string | undefined): Failure {
  const { appended, file } = appender;
  if (error instanceof MalformedInput) {
    const { line, code, message } = error;
    return new Failure(code, `Found a malformed event. ${appender.progressText()}`, {
      appended,
      errors: [{ file, line, code, message }],
      hint,
    });
  }
  const failure = (code: string, message: string) =>
    new Failure(code, `${message}\n${appender.progressText()}`, { appended });
  if (error instanceof Failure)
    return error.details.appended === undefined ? failure(error.code, error.message) : error;
  return error.name === 'AbortError'
    ? failure('interrupted', 'Interrupted.')
    : failure('failed', error.message);
}
