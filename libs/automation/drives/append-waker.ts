import type { Bus } from '#bus/bus';
import { subjects } from '#bus/subjects';
import { Batcher } from '#database/batcher';
import type { Database } from '#database/database';
import { pause } from '#host/repeat';
import { allThreadStates, tailOf } from '#threads/store/streams';
import { ROUNDS_ROLE } from './domain/drive.js';
import { repairSlots, wakeLagging, wakeReaders } from './store/wake.js';

/**
 * A thread's readers are woken at most this often, so that an append costs the database nothing. They notice
 * only on a worker that is short of slots: elsewhere a drive that has just had work keeps listening.
 */
const QUIET_MS = 50;

/** Makes drives due when their threads grow. */
export class AppendWaker {
  /** Threads that were woken just now, and whether they have grown since. */
  readonly #recent = new Map<string, boolean>();
  readonly #wakes = new Batcher(async (threads: string[]) => {
    this.#tellWorkers(await wakeReaders(this.database, threads));
    return threads;
  });

  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
  ) {}

  appended(thread: string): void {
    const isRecent = this.#recent.has(thread);
    this.#recent.set(thread, true);
    // The sweep makes up for a wake-up that fails.
    if (!isRecent) this.#wakeWhileGrowing(thread).catch(() => {});
  }

  async #wakeWhileGrowing(thread: string): Promise<void> {
    try {
      while (this.#recent.get(thread)) {
        this.#recent.set(thread, false);
        await this.#wakes.add(thread);
        await pause(QUIET_MS);
      }
    } finally {
      this.#recent.delete(thread);
    }
  }

  /** Finds what hints have missed: drives behind their thread's tail, and drives without a slot. */
  async sweep(): Promise<void> {
    this.#tellWorkers(await repairSlots(this.database));
    const states = [...(await allThreadStates(this.bus))];
    this.#tellWorkers(
      await wakeLagging(this.database, new Map(states.map(([name, state]) => [name, tailOf(state)]))),
    );
  }

  #tellWorkers(isDue: boolean): void {
    if (isDue) this.bus.hint(subjects.slotsDue(ROUNDS_ROLE));
  }
}
