import { setTimeout } from 'node:timers/promises';
import type { Logger } from './logger.js';

/** Resolves after `ms`, or as soon as the signal aborts. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await setTimeout(Math.max(0, ms), undefined, { signal }).catch(() => {});
}

/** A thrifty job, whose cost grows with the system, rests for this many times as long as it has worked. */
const THRIFT = { times: 200, mostMs: 20_000 };

const underWay = new Set<{ job: string; since: number }>();

/** The runs of this process's background jobs that have not ended, but for those that may take long. */
export function jobsUnderWay() {
  return [...underWay];
}

/** Background jobs. A run never overlaps the job's previous one, and a failure is logged, not fatal. */
export class Repeater {
  readonly #stopping = new AbortController();
  readonly #loops: Promise<void>[] = [];

  constructor(private readonly log: Logger) {}

  every(
    intervalMs: number,
    job: string,
    work: (signal: AbortSignal) => Promise<unknown>,
    { mayTakeLong = false, isThrifty = false } = {},
  ): void {
    const { signal } = this.#stopping;
    const loop = async () => {
      let failing = false;
      while (!signal.aborted) {
        const run = { job, since: performance.now() };
        if (!mayTakeLong) underWay.add(run);
        try {
          await work(signal);
          failing = false;
        } catch (error) {
          if (!failing) this.log.warn({ err: error, job }, 'A background job failed and will be tried again');
          failing = true;
        }
        underWay.delete(run);
        const thriftMs = isThrifty
          ? Math.min(THRIFT.mostMs, THRIFT.times * (performance.now() - run.since))
          : 0;
        await pause(Math.max(intervalMs, failing ? 250 : thriftMs), signal);
      }
    };
    this.#loops.push(loop());
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#loops);
  }
}
