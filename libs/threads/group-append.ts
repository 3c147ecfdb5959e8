import { Batcher } from '#database/batcher';
import { storePacks } from './append.js';
import type { CheckedEvent } from './domain/event.js';
import { Packer } from './domain/pack.js';
import { findSeenIds } from './store/ids.js';
import type { Thread, Threads } from './threads.js';

/** Appends single events to one thread, and answers whether each was new. Those that come together share a disk sync. */
export function groupAppend(threads: Threads, thread: Thread): Batcher<CheckedEvent, boolean> {
  // The write alone decides what is dropped. The look-up only words the answers, which another replica may race.
  const store = async (events: CheckedEvent[]) => {
    const ids = events.flatMap(({ id }) => id ?? []);
    const seen = new Set(events.length > 1 ? await findSeenIds(threads.database, thread.ids, ids) : []);
    const packer = new Packer();
    for (const event of events) packer.add(event);
    let appended = 0;
    await storePacks(threads, thread, packer.seal(), (count) => (appended += count));
    return events.map(({ id }) => appended > 0 && (id === null || (!seen.has(id) && Boolean(seen.add(id)))));
  };
  return new Batcher(store, ({ text }) => text.length);
}
