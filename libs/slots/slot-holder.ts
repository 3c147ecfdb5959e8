import type { Bus } from '#bus/bus';
import { subjects } from '#bus/subjects';
import { Batcher } from '#database/batcher';
import type { Database } from '#database/database';
import type { Logger } from '#host/logger';
import { Repeater } from '#host/repeat';
import { Lease, LEASE_MS } from './lease.js';
import { claimSlots, nextReady, type Release, releaseSlots, renewSlots } from './store.js';

/** Does a slot's work until it is done or asked to yield. Answers with when it is next due, if at all. */
export type SlotWork = (lease: Lease) => Promise<number | null>;

export interface SlotHolderOptions {
  database: Database;
  bus: Bus;
  log: Logger;
  role: string;
  capacity: number;
  /** How many are claimed at a time, or as many as are held. The rest are passed on, so that due slots spread over the workers. */
  batch: number;
  work: SlotWork;
}

const TICK_MS = 1000;
/** Even an uncontested slot is offered again after this long, so that a new worker gets its share. */
const LONGEST_TURN_MS = 10_000;
const PASS_ON_MS = 100;
/** Work that is starting is not asked to make room, for up to this long. */
const LONGEST_START_MS = 1000;
const RETRY_AFTER_FAILURE_MS = 1000;

/** Claims due slots of one role, keeps their leases alive while their work runs, and makes them take turns. */
export class SlotHolder {
  readonly #held = new Map<Lease, Promise<void>>();
  readonly #releases = new Batcher((releases: Release[]) => releaseSlots(this.options.database, releases));
  readonly #repeater: Repeater;
  #claiming: Promise<void> | undefined;
  #passedOnAt = -Infinity;
  #wanted = false;
  #contested = false;
  #stopping = false;

  constructor(private readonly options: SlotHolderOptions) {
    this.#repeater = new Repeater(options.log);
  }

  get role(): string {
    return this.options.role;
  }

  /** For a hint. A claim that fails is made again within a second, and logged then. */
  hinted(): Promise<void> {
    return this.wake().catch(() => {});
  }

  start(): void {
    this.#repeater.every(TICK_MS, 'renew slots', () => this.#renew());
    this.#repeater.every(TICK_MS, 'claim slots', () => this.wake());
  }

  /** Looks for due slots. Calls that overlap share one more look. */
  wake(): Promise<void> {
    this.#wanted = true;
    return (this.#claiming ??= this.#claimWhileWanted());
  }

  /** A command has overtaken these slots, so their work can stop before its commit would fail. */
  fenced(ids: readonly string[]): void {
    for (const lease of this.#held.keys()) if (ids.includes(lease.claim.id)) lease.askToYield();
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    await this.#claiming?.catch(() => {});
    for (const lease of this.#held.keys()) lease.askToYield();
    await Promise.all(this.#held.values());
    await this.#repeater.stop();
  }

  async #claimWhileWanted(): Promise<void> {
    try {
      do {
        this.#wanted = false;
        await this.#claim();
      } while (this.#wanted);
    } finally {
      this.#claiming = undefined;
    }
  }

  async #claim(): Promise<void> {
    const { database, bus, role, capacity } = this.options;
    if (this.#stopping) return;
    const count = Math.min(Math.max(this.options.batch, this.#held.size), capacity - this.#held.size);
    if (count === 0) return this.#makeRoom();
    const askedAt = performance.now();
    const claims = await claimSlots(database, role, count, LEASE_MS);
    for (const claim of claims) {
      const lease = new Lease(claim, askedAt, () => this.#contested && this.#held.size > capacity / 2);
      this.#held.set(lease, this.#hold(lease));
    }
    this.#contested = claims.length === count;
    if (this.#contested) bus.hint(subjects.slotsDue(role));
  }

  /** While others wait, idle slots are given up. If there are none, those held longest finish their round and queue up again. */
  async #makeRoom(): Promise<void> {
    const { database, bus, role } = this.options;
    const leaving = this.#firstToLeave();
    // With no one to ask, it takes the hint's word that a slot is waiting.
    this.#contested =
      leaving.length === 0 || (await nextReady(database, [role])).some(({ inMs }) => inMs <= 0);
    if (!this.#contested) return;
    for (const lease of leaving) lease.askToYield();
    // Another worker may have room. The alarm goes on telling them until the slot is claimed.
    if (performance.now() - this.#passedOnAt < PASS_ON_MS) return;
    this.#passedOnAt = performance.now();
    bus.hint(subjects.slotsScheduled);
  }

  /** Leaves out those that have been asked already. */
  #firstToLeave(): Lease[] {
    const leases = [...this.#held.keys()].sort((a, b) => Number(a.stays) - Number(b.stays));
    const idle = leases.filter(({ isIdle, stays }) => isIdle && !stays);
    const oldest = leases
      .slice(0, Math.ceil(this.options.capacity / 8))
      .filter(({ isStarting, heldForMs }) => !isStarting || heldForMs > LONGEST_START_MS);
    return (idle.length > 0 ? idle : oldest).filter(({ yielding }) => !yielding.aborted);
  }

  async #hold(lease: Lease): Promise<void> {
    const { bus, log, role, work } = this.options;
    const dueAt = await work(lease).catch((error: unknown) => {
      log.warn({ err: error, slot: lease.claim.id }, 'Work on a slot failed and will be tried again');
      return lease.now() + RETRY_AFTER_FAILURE_MS;
    });
    // If the release fails, the lease runs out and frees the slot.
    const dueInMs = lease.hasEnded
      ? null
      : await this.#releases.add({ ...lease.claim, dueAt }).catch(() => null);
    this.#held.delete(lease);
    if (dueInMs !== null) bus.hint(dueInMs > 0 ? subjects.slotsScheduled : subjects.slotsDue(role));
    if (this.#contested) void this.hinted();
  }

  async #renew(): Promise<void> {
    const leases = [...this.#held.keys()];
    if (leases.length === 0) return;
    const askedAt = performance.now();
    const kept = await renewSlots(
      this.options.database,
      leases.map(({ claim }) => claim),
      LEASE_MS,
    );
    for (const lease of leases) {
      if (kept.has(lease.claim.id)) lease.renewed(askedAt);
      else lease.lose();
      if (!lease.stays && lease.heldForMs > LONGEST_TURN_MS) lease.askToYield();
    }
  }
}
