import { setImmediate } from 'node:timers/promises';
import { pause } from '#host/repeat';
import type { PageItem } from '#plugin/source';
import type { Prepared } from './domain/prepare.js';

/** Transforming gives way to other drives this often, and stops for a commit after the longer time. */
const SLICE_MS = 5;
const TRANSFORM_MS = 500;
/** An item cannot be interrupted. After one that took this long, the process is left to others for as long. */
const HOGGING_MS = 50;
/** A map can make much of little, so what it has made is bounded too. */
const PREPARED_LENGTH = 3_000_000;

/** Transforms items from the front for as long as one round may, so costly expressions stall no one. */
export async function prepareSome(items: readonly PageItem[], prepare: (item: PageItem) => Prepared | null) {
  const prepared: Prepared[] = [];
  let passed = 0;
  let length = 0;
  const startedAt = performance.now();
  let [sliceFrom, lookedAt, stride] = [startedAt, startedAt, 1];
  for (const item of items) {
    const result = prepare(item);
    if (result) prepared.push(result);
    passed += 1;
    if ((length += result ? lengthOf(result) : 0) > PREPARED_LENGTH) break;
    // The clock costs 0.2 µs, so while items are cheap it is read only now and then, and after one that may have run out of budget.
    if (passed % stride > 0 && result?.outcome?.status !== 'failed') continue;
    const now = performance.now();
    [stride, lookedAt] = [now - lookedAt < 1 ? 8 : 1, now];
    if (now - sliceFrom < SLICE_MS) continue;
    await (now - sliceFrom < HOGGING_MS ? setImmediate() : rest(startedAt + TRANSFORM_MS));
    sliceFrom = lookedAt = performance.now();
    if (sliceFrom - startedAt > TRANSFORM_MS) break;
  }
  return { prepared, rest: items.slice(passed) };
}

let hoggedAt = -Infinity;

/** A round needs many turns of the event loop, so one turn between costly items is not enough. They all rest together. */
async function rest(until: number): Promise<void> {
  hoggedAt = performance.now();
  do await pause(hoggedAt + HOGGING_MS - performance.now());
  while (performance.now() < Math.min(until, hoggedAt + HOGGING_MS - 1));
}

function lengthOf({ body, source, elements }: Prepared): number {
  const ofElements =
    elements?.reduce((sum, each) => sum + each.body.length + (each.value?.length ?? 0), 0) ?? 0;
  return body.length + (source?.length ?? 0) + ofElements;
}
