import { stat } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { filesAt } from './sources.js';

const POLL_MS = 100;

/**
 * Yields at once, and then after each change of the files, also one made while the caller was busy.
 * It polls, because `fs.watch` loses a file that an editor replaces, and hears nothing on many mounted folders.
 */
export async function* saves(paths: string[]): AsyncGenerator<void> {
  let seen = await stampOf(paths);
  yield;
  for (let previous = seen; ;) {
    await delay(POLL_MS);
    const current = await stampOf(paths);
    // A save can take several steps, so the files must have stood still for one poll.
    if (current === previous && current !== seen) {
      seen = current;
      yield;
    }
    previous = current;
  }
}

async function stampOf(paths: string[]): Promise<string> {
  const files = await Promise.all(paths.map((path) => filesAt(path).catch(() => [])));
  const stamps = files.flat().map(async (file) => {
    const stats = await stat(file).catch(() => null);
    return [file, stats?.ino, stats?.size, stats?.ctimeMs];
  });
  return JSON.stringify(await Promise.all(stamps));
}
