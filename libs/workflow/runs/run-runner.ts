import { Batcher } from '#database/batcher';
import type { Logger } from '#host/logger';
import type { Methods } from '#models/methods';
import { Fenced, type Lease } from '#slots/lease';
import { deleteSlot } from '#slots/store';
import { fencedCommits } from '#telemetry/metrics';
import { type Lock, releaseAllLocks, takeLocks } from '../guards/locks.js';
import { Room } from './domain/room.js';
import { RUNS_ROLE } from './domain/run.js';
import type { RunLog } from './run-log.js';
import { RunGone, RunTurn } from './run-turn.js';
import type { RunServices } from './unit-work.js';

const NO_ROOM_MS = 500;

/** The work of a slot in the `runs` role. */
export class RunRunner {
  readonly #turns = new Map<string, RunTurn>();
  readonly #services: RunServices;
  readonly #room = new Room();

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
    const warn = (err: unknown) =>
      this.logger.warn({ err, run_id: id }, 'Work on a run failed and will be tried again');
    const turn = new RunTurn(this.#services, lease, this.#room, warn);
    this.#turns.set(id, turn);
    try {
      if (!row) throw new RunGone();
      return this.#room.enter(lease, row.bytes) ? await turn.take(row) : lease.now() + NO_ROOM_MS;
    } catch (error) {
      if (error instanceof Fenced) {
        fencedCommits.inc({ role: RUNS_ROLE });
        return lease.now();
      }
      if (!(error instanceof RunGone)) throw error;
      await releaseAllLocks(this.#services.log.database, id);
      await deleteSlot(this.#services.log.database, id);
      return null;
    } finally {
      // Whatever the turn still has under way must start nothing more.
      lease.lose();
      this.#room.leave(lease);
      if (this.#turns.get(id) === turn) this.#turns.delete(id);
    }
  }

  changed({ commanded, parents }: { commanded: string[]; parents: string[] }): void {
    for (const id of commanded) this.#turns.get(id)?.commanded();
    for (const id of parents) this.#turns.get(id)?.nestedChanged();
  }
}
