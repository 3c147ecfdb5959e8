import type { RunFact, RunStatus } from '#client/run-answers';
import { describeBytes, exceedsBytes } from '#documents/domain/limits';
import { stringifyJson } from '#expression/json';
import type { RecordWrite } from '#models/domain/record';
import type { Lease } from '#slots/lease';
import { type Release, WHOLE_STEP } from '../guards/locks.js';
import { evolve } from './domain/evolve.js';
import { isFinished, isSettled, parentOf, RUN_BYTES, type RunState, unitOf } from './domain/run.js';
import type { RunLog } from './run-log.js';
import type { RunCommit } from './store/commit-runs.js';

/** The journal's picture of the run is out of date, or its last commit has an unknown fate. Open another. */
export class Outdated extends Error {}

/** Past these, nothing more should be started until a commit has caught up. */
const BACKLOG = { events: 2000, bytes: 2_000_000 };

const RUN_TOO_LARGE = {
  code: 'run_too_large',
  message: `The run's events, with their outputs, would pass ${describeBytes(RUN_BYTES)}. Return less, or split the work into nested workflows.`,
};

interface Batch extends Pick<RunCommit, 'events' | 'writes' | 'releases' | 'ending' | 'closes'> {
  bytes: number;
  stored: PromiseWithResolvers<void>;
}

/**
 * A worker's side of one run's log. An event takes effect in `run` at once and is committed soon after, together with
 * its neighbours and those of other runs. Whatever the outside can see must wait for `stored`.
 */
export class Journal {
  #next: Batch | undefined;
  #committing: Batch | undefined;
  #committed: { seq: number; status: RunStatus };
  #isOutdated = false;
  #isDoubted = false;

  constructor(
    private readonly log: RunLog,
    private readonly lease: Lease,
    readonly run: RunState,
    public bytes: number,
    private readonly onOutdated: (cause?: unknown) => void,
  ) {
    this.#committed = { seq: run.seq, status: run.status };
  }

  get isOutdated(): boolean {
    return this.#isOutdated;
  }

  get isBehind(): boolean {
    return (
      this.#next !== undefined &&
      (this.#next.events.length > BACKLOG.events || this.#next.bytes > BACKLOG.bytes)
    );
  }

  /** Resolves once all that has been noted is committed. */
  get stored(): Promise<void> {
    if (this.#isOutdated) return Promise.reject(new Outdated());
    return (this.#next ?? this.#committing)?.stored.promise ?? Promise.resolve();
  }

  note(given: RunFact, writes: readonly RecordWrite[] = []): void {
    const { run } = this;
    const batch = this.#batch();
    const at = new Date(this.lease.now()).toISOString();
    let event = { ...given, at };
    let text = stringifyJson(event);
    if (exceedsBytes(text, RUN_BYTES - this.bytes) && 'step' in given)
      text = stringifyJson((event = { ...this.#withinLimit(given), at }));
    const bytes = Buffer.byteLength(text);
    const wasFinished = isFinished(run.status);
    evolve(run, event);
    batch.events.push(text);
    batch.bytes += bytes;
    this.bytes += bytes;
    if (!wasFinished && isFinished(run.status)) batch.ending = run.seq;
    if (!('index' in event)) return;
    const { step, index } = event;
    for (const write of writes) {
      batch.writes.push({ ...write, run: run.id, step });
      batch.bytes += write.attributes.length;
    }
    if (!run.graph.steps.get(step)!.guard || !isSettled(unitOf(run, step, index))) return;
    this.release(isSettled(unitOf(run, step, null)) ? { step } : { step, iteration: index ?? WHOLE_STEP });
  }

  /** Lets go of guard locks with the next commit. */
  release(which: Omit<Release, 'run'>): void {
    this.#batch().releases.push({ run: this.run.id, ...which });
  }

  /** Gives up the run's slot with the next commit. */
  close(): void {
    this.#batch().closes = true;
  }

  /** Someone else has added to the log. A commit that is under way is waited for, so that its fate is known. */
  doubt(): void {
    this.#isDoubted = true;
    if (!this.#committing) this.#outdate();
  }

  /** A full run takes no more outputs, lists or retries. A step that may not be repeated is left to a person. */
  #withinLimit(fact: RunFact & { step: string }): RunFact {
    const place = { step: fact.step, index: 'index' in fact ? fact.index : null };
    const error = RUN_TOO_LARGE;
    if (fact.type === 'step_succeeded' && stringifyJson(fact.output).length > 100) {
      return {
        type: unitOf(this.run, place.step, place.index).once ? 'step_uncertain' : 'step_failed',
        ...place,
        error,
      };
    }
    return fact.type === 'step_expanded' || fact.type === 'step_retrying'
      ? { type: 'step_failed', ...place, error }
      : fact;
  }

  #batch(): Batch {
    if (this.#isOutdated) throw new Outdated();
    if (this.#next) return this.#next;
    const stored = Promise.withResolvers<void>();
    stored.promise.catch(() => {});
    if (!this.#committing) setImmediate(() => void this.#commit());
    return (this.#next = {
      events: [],
      writes: [],
      releases: [],
      ending: null,
      closes: false,
      bytes: 0,
      stored,
    });
  }

  async #commit(): Promise<void> {
    const { id, seq, status } = this.run;
    const [batch, before] = [this.#next, this.#committed];
    if (!batch || this.#committing) return;
    [this.#committing, this.#next] = [batch, undefined];
    const tells = status === before.status ? null : parentOf(this.run);
    try {
      this.lease.assertHeld();
      const passed = await this.log.commit({
        ...batch,
        id,
        seq: before.seq,
        epoch: this.lease.claim.epoch,
        status,
        tells,
      });
      if (!passed) return this.#outdate();
    } catch (error) {
      return this.#outdate(error);
    }
    this.#committed = { seq, status };
    this.#committing = undefined;
    batch.stored.resolve();
    if (this.#isDoubted) this.#outdate();
    else if (this.#next) setImmediate(() => void this.#commit());
  }

  #outdate(cause?: unknown): void {
    if (this.#isOutdated) return;
    this.#isOutdated = true;
    for (const batch of [this.#committing, this.#next]) batch?.stored.reject(new Outdated());
    this.#committing = this.#next = undefined;
    this.onOutdated(cause);
  }
}
