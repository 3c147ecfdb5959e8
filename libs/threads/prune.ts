import type { Queryable } from '#database/statement';
import { documentOf, lockResource, resourceEntity } from '#documents/store/resources';
import { retentionMs, type ThreadDocument } from './domain/thread.js';
import { forgetBatches } from './store/batches.js';
import { allThreadStates, firstSince, streamOf } from './store/streams.js';
import type { Threads } from './threads.js';

/** The lowest cursor sequence among the thread's installed drives, or null if it has none. */
export type SlowestReader = (on: Queryable, thread: string) => Promise<number | null>;

/** Removes events that are past their thread's retention, and that every installed drive has read. */
export async function pruneThreads({ database, bus }: Threads, slowestReader: SlowestReader, now: number) {
  const states = await allThreadStates(bus);
  for (const resource of await database.entities.findBy(resourceEntity, { collection: 'threads' })) {
    const { name } = resource;
    const state = states.get(name);
    const cutoff = now - retentionMs(documentOf<ThreadDocument>(resource));
    if (!state?.messages || Date.parse(state.first_ts) >= cutoff) continue;
    const firstYoung =
      Date.parse(state.last_ts) < cutoff ? state.last_seq + 1 : await firstSince(bus, name, cutoff);
    await database.transaction(async (transaction) => {
      // The lock keeps a drive from being installed between the look at the cursors and the purge.
      if ((await lockResource(transaction, 'threads', name))?.revision !== resource.revision) return;
      // A cursor's own message stays, because its time proves that the stream is still the same one.
      const keepFrom = Math.min(firstYoung, (await slowestReader(transaction, name)) ?? Infinity);
      if (keepFrom <= Math.max(1, state.first_seq)) return;
      await bus.manager.streams.purge(streamOf(name), { seq: keepFrom });
      await forgetBatches(transaction, name, keepFrom);
    });
  }
}
