import { setTimeout as delay } from 'node:timers/promises';
import { percentiles } from './statistics.js';

const LONGEST_MS = 300_000;

/** Resolves with the first truthy answer of `look`. */
export async function until({ signal }, what, look, everyMs = 5) {
  const startedAt = performance.now();
  for (;;) {
    const answer = await look();
    if (answer) return answer;
    const waitedMs = performance.now() - startedAt;
    if (waitedMs > LONGEST_MS) throw new Error(`Gave up waiting for ${what}.`);
    // Short work is looked at more often, or the pause would be most of its time.
    await delay(Math.min(everyMs, 5 + waitedMs / 10), undefined, { signal });
  }
}

/** The numbers from 1 to `size`, in lists of `length`. */
export function* batches(size, length) {
  for (let first = 1; first <= size; first += length)
    yield Array.from({ length: Math.min(length, size - first + 1) }, (_, index) => first + index);
}

export const upTo = (size) => Array.from({ length: size }, (_, index) => index + 1);

/** `work` for each item, at most `width` at once. The results keep the order of the items. */
export async function inFlight(width, items, work) {
  const results = [];
  let taken = 0;
  const lane = async () => {
    for (let index; (index = taken++) < items.length;) results[index] = await work(items[index]);
  };
  await Promise.all(Array.from({ length: width }, lane));
  return results;
}

/** The percentiles, in ms, of requests that are sent one after another with a pause between them. */
export async function timeRequests(send, times = 100) {
  const spent = [];
  for (let n = 0; n < times; n++) {
    const startedAt = performance.now();
    await send(n);
    spent.push(performance.now() - startedAt);
    await delay(10);
  }
  return percentiles(spent);
}
