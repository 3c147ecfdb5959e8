import type { Client } from '#client/client';
import { Problem } from '#client/problem';
import { Failure } from '../failure.js';
import { count, counted } from '../terminal/format.js';
import type { Batch } from './batches.js';

/** Sends batches to a thread one at a time, which keeps their order, and knows how far it got. */
export class Appender {
  appended = 0;
  duplicates = 0;
  /** The input line on which the last event that is known to be stored starts. */
  #lastLine: number | undefined;

  constructor(
    private readonly client: Client,
    private readonly thread: string,
    readonly file: string,
  ) {}

  /** The next batch is prepared while one is on its way. A batch that has left is always waited for. */
  async send(
    batches: AsyncIterable<Batch>,
    onSent: (events: number) => void,
    signal?: AbortSignal,
  ): Promise<void> {
    const source = batches[Symbol.asyncIterator]();
    for (let next = await source.next(); !next.done;) {
      signal?.throwIfAborted();
      const coming = source.next();
      // Its failure is raised below, once the batch before it has been accounted for.
      coming.catch(() => undefined);
      await this.#append(next.value);
      onSent(this.appended + this.duplicates);
      next = await coming;
    }
  }

  /** A sentence for an error message. */
  progressText(): string {
    if (this.#lastLine === undefined) return 'Nothing was appended.';
    return `${wereAppended(this.appended)}, up to the one on line ${count(this.#lastLine)} of ${this.file}.`;
  }

  async #append({ body, lines }: Batch): Promise<void> {
    try {
      const { appended, duplicates } = await this.client.append(this.thread, body);
      this.appended += appended;
      this.duplicates += duplicates;
      this.#lastLine = lines.at(-1);
    } catch (error) {
      throw error instanceof Problem ? this.#explain(error, lines) : error;
    }
  }

  #explain({ code, message, status, extras }: Problem, lines: number[]): Failure {
    const { file } = this;
    const line = extras.index === undefined ? undefined : lines[extras.index];
    if (line !== undefined) {
      return new Failure(code, this.progressText(), {
        appended: this.appended,
        errors: [{ file, line, code, message }],
      });
    }
    if (status < 500 || code === 'server_unreachable') {
      return new Failure(code, `${message}\n${this.progressText()}`, { appended: this.appended });
    }
    const appended = this.appended + (extras.appended ?? 0);
    const rest = `Some more, of those that start on lines ${count(lines[0] ?? 1)} to ${count(lines.at(-1) ?? 1)} of ${file}, may be stored too.`;
    return new Failure(code, `${message}\n${wereAppended(appended)}. ${rest}`, {
      appended,
      hint: 'Events that carry an "id" are stored once, so those are safe to send again.',
    });
  }
}

function wereAppended(events: number): string {
  return `${counted(events, 'event')} ${events === 1 ? 'was' : 'were'} appended`;
}
