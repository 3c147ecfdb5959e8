import pLimit from 'p-limit';
import { pause } from '#host/repeat';
import type { Catalog } from '#plugin/catalog';
import { allThreadStates } from '#threads/store/streams';
import type { Threads } from '#threads/threads';
import { automationsByName } from '../commands/store/automations.js';
import { MAIN_DRIVE } from '../drives/domain/drive.js';
import { lagOf } from '../drives/lag.js';
import { endOf, FINE } from './domain/series.js';
import { findStirred, type Sample, takeTurn, writeSamples } from './store/samples.js';

/** How many sources one sample asks for their lag, and how many at once. The others have their turn next. */
const MOST_ASKED = 500;
const AT_ONCE = 4;
/** A plugin's source that is slow to answer must not hold up the others' samples. */
const ASKING_MS = 5000;

/** Keeps the history of rate and lag from the drives' counters, so no round does any work for it. */
export class ActivitySampler {
  constructor(
    private readonly threads: Threads,
    private readonly catalog: Catalog,
  ) {}

  /** Waits for the current period to end, and samples it. */
  async sampleNext(signal: AbortSignal): Promise<void> {
    const second = endOf(Date.now() / 1000, FINE);
    await pause(second * 1000 - Date.now() + 1, signal);
    if (signal.aborted) return;
    const { database, bus } = this.threads;
    await database.transaction(async (transaction) => {
      if (!(await takeTurn(transaction))) return;
      const states = bus.connected ? [...(await allThreadStates(bus))] : [];
      const tails = new Map(states.map(([thread, { last_seq }]) => [thread, last_seq]));
      const stirred = await findStirred(transaction, tails);
      if (stirred.length === 0) return;
      const asked = stirred.filter(({ isAtTail }) => !isAtTail).slice(0, MOST_ASKED);
      const lags = await this.#measure(asked, signal);
      const samples = stirred.map((each) => ({ ...each, lag: each.isAtTail ? 0 : lags.get(each.name) }));
      await writeSamples(transaction, second, samples);
    });
  }

  async #measure(asked: Sample[], signal: AbortSignal): Promise<Map<string, number | null>> {
    const drives = new Map(asked.map((each) => [each.name, { ...each, name: MAIN_DRIVE }]));
    const automations = await automationsByName(this.threads.database, [...drives.keys()]);
    const lags = new Map<string, number | null>();
    const limit = pLimit(AT_ONCE);
    const measured = limit.map(automations, async (automation) => {
      const { name } = automation;
      lags.set(name, await lagOf(this.threads, this.catalog, automation, drives.get(name)!));
    });
    await Promise.race([measured, pause(ASKING_MS, signal)]);
    limit.clearQueue();
    return lags;
  }
}
