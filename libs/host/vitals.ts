import { setTimeout } from 'node:timers/promises';
import type { Bus } from '#bus/bus';
import type { Database } from '#database/database';
import { jobsUnderWay } from './repeat.js';

const PROBE_MS = 2000;
/** Longer than any statement or request that a job waits for may take. */
const STUCK_MS = 180_000;

const within = <T>(probe: Promise<T>) =>
  Promise.race([probe.catch(() => null), setTimeout(PROBE_MS, null, { ref: false })]);

/** What a service can say of its own health. */
export class Vitals {
  isDraining = false;
  #lastDownAt = -Infinity;

  constructor(
    private readonly database: Pick<Database, 'hasKnownSchema'>,
    private readonly bus: Pick<Bus, 'nats'>,
    private readonly now = () => performance.now(),
  ) {}

  async readiness() {
    const [isKnown, rtt] = await Promise.all([
      within(this.database.hasKnownSchema()),
      within(this.bus.nats.rtt()),
    ]);
    if (isKnown === null || rtt === null) this.#lastDownAt = this.now();
    return {
      postgres: isKnown !== null,
      nats: rtt !== null,
      migrations: isKnown === true,
      serving: !this.isDraining,
    };
  }

  /** Background jobs that have hung although Postgres and NATS answer. A restart mends that, and would not mend those. */
  async stuckJobs(): Promise<string[]> {
    const stuck = jobsUnderWay().filter(({ since }) => this.now() - since > STUCK_MS);
    if (stuck.length > 0) await this.readiness();
    return this.now() - this.#lastDownAt > STUCK_MS ? stuck.map(({ job }) => job) : [];
  }
}
