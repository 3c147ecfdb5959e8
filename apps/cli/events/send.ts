import type { RawValue } from '#threads/domain/split-values';
import { interruption } from '../interruption.js';
import { count, counted } from '../terminal/format.js';
import { during } from '../terminal/progress.js';
import type { Appender } from './appender.js';
import { batchesOf, valuesOf, valuesUpToFault } from './batches.js';
import { type EventShape, eventText } from './event-text.js';
import { gathered, type Input, keep, openFile } from './input.js';

export interface Emission {
  appender: Appender;
  shape: EventShape;
  /** Runs the server's own checks on a value, and returns its event's text. */
  check: (value: RawValue) => string;
}

/** The server checks one request at a time, so only a first pass here can refuse a large input as a whole. */
export async function checkThenSend(
  path: string | undefined,
  { appender, shape, check }: Emission,
): Promise<void> {
  const input = await openInput(path);
  try {
    let total = 0;
    await during('Checking', async (progress) => {
      const onRead = (bytes: number) => progress.update(counted(total, 'event'), bytes / input.size);
      for await (const values of valuesOf(input.read(), shape.data, onRead)) {
        for (const value of values) check(value);
        total += values.length;
      }
    });
    await during('Appending', (progress) => {
      const batches = batchesOf(valuesOf(input.read(), shape.data), eventText(shape));
      const onSent = (sent: number) => progress.update(`${count(sent)} of ${count(total)}`, sent / total);
      return appender.send(batches, onSent, interruption());
    });
  } finally {
    await input.close();
  }
}

/** Runs until standard input ends or a signal arrives, and both are a success. */
export async function sendAsItArrives({ appender, shape, check }: Emission): Promise<void> {
  const values = valuesUpToFault(gathered(process.stdin, interruption()), shape.data);
  const batches = batchesOf(values, check, true);
  try {
    // A redrawn line would erase what is being typed.
    if (process.stdin.isTTY) await appender.send(batches, () => undefined);
    else
      await during('Following', (progress) =>
        appender.send(batches, (sent) => progress.update(counted(sent, 'event'))),
      );
  } catch (error) {
    if ((error as Error).name !== 'AbortError') throw error;
  }
}

function openInput(path: string | undefined): Promise<Input> {
  if (path === undefined && process.stdin.isTTY) return keep(process.stdin, () => undefined);
  return during('Reading', (progress) => {
    const onRead = (bytes: number) => progress.update(`${count(bytes / 1e6)} MB`);
    return path === undefined ? keep(process.stdin, onRead) : openFile(path, onRead);
  });
}
