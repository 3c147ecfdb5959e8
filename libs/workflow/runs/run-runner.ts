import { Batcher } from '#database/batcher';
import type { Logger } from '#host/logger';
import type { Methods } from '#models/methods';
import { Fenced, type Lease } from '#slots/lease';
import { deleteSlot } from '#slots/store';
import { type Lock, takeLocks } from '../guards/locks.js';
import type { RunLog } from './run-log.js';
import { RunGone, RunTurn } from './run-turn.js';
import { SHORT_LOG_BYTES } from './store/read-runs.js';
import type { RunServices } from './unit-work.js';

/** Runs with long logs wait for each other beyond this, so that a worker's memory has a bound. */
const LOADED_BYTES = 24 * 1024 * 1024;
const NO_ROOM_MS = 250;

/** The work of a slot in the `runs` role. */
export class RunRunner {
  readonly #turns = new Map<string, RunTurn>();
  readonly #services: RunServices;
  #loadedBytes = 0;

  constructor(
    log: RunLog,
    methods: Methods,
    private readonly logger: Logger,
  ) {
    this.#services = { log, methods, locks: new Batcher((locks: Lock[]) => takeLocks(log.database, locks)) };
  }

  /** Answers with when the run is next due. */
  async run(lease: Lease): Promise<number | null> {
    const { id } = lease.claim;
    const row = await this.#services.log.find(id);
    const bytes = row && row.bytes >= SHORT_LOG_BYTES ? row.bytes : 0;
    if (bytes > 0 && this.#loadedBytes > 0 && this.#loadedBytes + bytes > LOADED_BYTES)
      return lease.now() + NO_ROOM_MS;
    const warn = (err: unknown) =>
      this.logger.warn({ err, run_id: id }, 'Work on a run failed and will be tried again');
    const turn = new RunTurn(this.#services, lease, warn);
    this.#turns.set(id, turn);
    this.#loadedBytes += bytes;
    try {
      if (!row) throw new RunGone();
      return await turn.take(row);
    } catch (error) {
      if (error instanceof Fenced) return lease.now();
      if (!(error instanceof RunGone)) throw error;
      await deleteSlot(this.#services.log.database, id);
      return null;
    } finally {
      // Whatever the turn still has under way must start nothing more.
      lease.lose();
      this.#loadedBytes -= bytes;
      if (this.#turns.get(id) === turn) this.#turns.delete(id);
    }
  }

  changed({ commanded, parents }: { commanded: string[]; parents: string[] }): void {
    for (const id of commanded) this.#turns.get(id)?.commanded();
    for (const id of parents) this.#turns.get(id)?.nestedChanged();
  }
}
