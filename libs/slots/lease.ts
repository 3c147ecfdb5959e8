import { pause } from '#host/repeat';
import type { Claim } from './store.js';

/** With a renewal every second, a dead worker's slots are claimable after five to six seconds. */
export const LEASE_MS = 6000;

const YIELD = new Error('The turn on this slot is over.');

export class Fenced extends Error {
  constructor() {
    super('A command or another worker has overtaken this round.');
  }
}

/** A worker's hold on one slot. Its clock is the database's, so a worker's own may be wrong. */
export class Lease {
  /** Set by work that only waits for news, and so loses nothing by making room. */
  isIdle = false;
  /** Set by work until it has done enough to be worth its start. */
  isStarting = false;
  #isLost = false;
  readonly #yielding = new AbortController();
  readonly #claimedAt = performance.now();
  #heldUntil: number;
  #stays = false;
  #hasEnded = false;

  /** `askedAt` is when the claim was sent, so the lease runs out here before it does in the database. */
  constructor(
    readonly claim: Claim,
    askedAt: number,
    private readonly isCrowded = () => false,
  ) {
    this.#heldUntil = askedAt + LEASE_MS;
  }

  /** Aborts when the holder should finish what it has started, and let go. */
  get yielding(): AbortSignal {
    return this.#yielding.signal;
  }

  /** Whether its room is needed, so that work with nothing to do should not wait for more. */
  get isWanted(): boolean {
    return this.yielding.aborted || this.isCrowded();
  }

  get heldForMs(): number {
    return performance.now() - this.#claimedAt;
  }

  get stays(): boolean {
    return this.#stays;
  }

  /** For work that is costly to start again: its turn then ends only when other slots need the room. */
  stay(): void {
    this.#stays = true;
  }

  get hasEnded(): boolean {
    return this.#hasEnded;
  }

  /** The work has deleted its slot, so there is nothing to release. */
  end(): void {
    this.#hasEnded = true;
  }

  now(): number {
    return Math.floor(this.claim.now + this.heldForMs);
  }

  /** Reads the clock rather than trusting timers, which have not yet fired in a process that just thawed. */
  assertHeld(): void {
    if (performance.now() >= this.#heldUntil) this.lose();
    if (this.#isLost) throw new Fenced();
  }

  /** Renewals have been missed, as just after an outage of the database, so what starts now may outlive the lease. */
  get isShaky(): boolean {
    return this.#heldUntil - performance.now() < LEASE_MS / 2;
  }

  /** Waits until a shaky lease is renewed, or throws when it is lost. */
  async steadied(): Promise<void> {
    for (this.assertHeld(); this.isShaky; this.assertHeld()) await pause(50);
  }

  renewed(askedAt: number): void {
    this.#heldUntil = askedAt + LEASE_MS;
  }

  askToYield(): void {
    // The default reason would be a new exception, with a stack, for each run.
    this.#yielding.abort(YIELD);
  }

  lose(): void {
    this.#isLost = true;
    this.askToYield();
  }
}
