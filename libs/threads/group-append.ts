import { storePacks } from './append.js';
import type { CheckedEvent } from './domain/event.js';
import { Packer } from './domain/pack.js';
import { findSeenIds } from './store/seen-ids.js';
import type { Thread, Threads } from './threads.js';

/** Appends single events to one thread. Those that arrive during a write share the next, and so its disk syncs. */
export class GroupAppend {
  #next: { events: CheckedEvent[]; stored: Promise<boolean[]> } | undefined;
  #writing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly threads: Threads,
    private readonly thread: Thread,
  ) {}

  /** Resolves once the event is stored: true, or false if its id had been seen. */
  async add(event: CheckedEvent): Promise<boolean> {
    if (!this.#next) {
      const events: CheckedEvent[] = [];
      this.#next = { events, stored: this.#writing.then(() => this.#store(events)) };
      this.#writing = this.#next.stored.catch(() => {});
    }
    const index = this.#next.events.push(event) - 1;
    return (await this.#next.stored)[index]!;
  }

  /** The write alone decides what is dropped. The look-up only words the answers, which another replica may race. */
  async #store(events: CheckedEvent[]): Promise<boolean[]> {
    this.#next = undefined;
    const { threads, thread } = this;
    const ids = events.flatMap(({ id }) => id ?? []);
    const seen = new Set(events.length > 1 ? await findSeenIds(threads.database, thread.ids, ids) : []);
    const packer = new Packer();
    for (const event of events) packer.add(event);
    let appended = 0;
    await storePacks(threads, thread, packer.seal(), (count) => (appended += count));
    return events.map(({ id }) => appended > 0 && (id === null || (!seen.has(id) && Boolean(seen.add(id)))));
  }
}
