import { setImmediate } from 'node:timers/promises';
import { pause } from '#host/repeat';
import type { FoundMethod } from '#models/methods';
import { Fenced, type Lease } from '#slots/lease';
import { failedStep } from './domain/progress.js';
import type { Room } from './domain/room.js';
import { isFinished } from './domain/run.js';
import { Journal, Outdated } from './journal.js';
import { cancelNested } from './nested-task.js';
import { type Busy, type Job, Schedule } from './schedule.js';
import type { RunRow } from './store/read-runs.js';
import { type RunServices, type Turn, UnitWork } from './unit-work.js';
import { windUp } from './wind-up.js';
import { expandStep, workOnUnit } from './work-on-unit.js';

/** A run that has nothing to do for longer than this gives up its slot meanwhile. */
const LINGER_MS = 1000;
/** Work that needs no waiting gives way to other runs this often. */
const SLICE_MS = 10;
/** A model is looked up once for a burst of steps that never leave the worker. */
const BURST_MS = 50;
const AFTER_FAILURE_MS = 500;

export class RunGone extends Error {}

/** One worker's turn on one run: it starts what is due, until the run ends, waits, or must make room. */
export class RunTurn implements Turn {
  readonly log;
  readonly methods;
  readonly locks;
  readonly #busy: Busy = new Map();
  #schedule!: Schedule;
  #opening: Promise<Journal> | undefined;
  #wake: (() => void) | undefined;
  #isWoken = false;
  #isCommanded = false;
  #nestedChanges = 0;
  #burst = { until: 0, methods: new Map<string, Promise<FoundMethod>>() };

  constructor(
    services: RunServices,
    readonly lease: Lease,
    private readonly room: Room,
    private readonly warn: (error: unknown) => void,
  ) {
    ({ log: this.log, methods: this.methods, locks: this.locks } = services);
  }

  get isWindingDown(): boolean {
    return this.lease.yielding.aborted || this.#schedule.journal.run.status === 'cancelled';
  }

  /** Answers with when the run is next due. */
  async take(row: RunRow): Promise<number | null> {
    this.lease.stay();
    this.lease.yielding.addEventListener('abort', () => this.#signal(), { once: true });
    await this.#open(row);
    return this.#inCurrent((journal) => this.#drive(journal));
  }

  /** A person has added to the log. */
  commanded(): void {
    this.#isCommanded = true;
    this.#schedule?.journal.doubt();
  }

  nestedChanged(): void {
    this.#nestedChanges += 1;
    this.#schedule?.lookAtNested(this.lease.now());
    this.#signal();
  }

  method(model: string, method: string): Promise<FoundMethod> {
    const now = this.lease.now();
    if (now > this.#burst.until) this.#burst = { until: now + BURST_MS, methods: new Map() };
    return this.#burst.methods.getOrInsertComputed(`${model}.${method}`, () =>
      this.methods.find(this.#schedule.journal.run.principal, model, method),
    );
  }

  land(write: (journal: Journal) => void): Promise<void> {
    this.#burst.until = 0;
    return this.#inCurrent((journal) => {
      write(journal);
      return journal.stored;
    });
  }

  /** Does the work again in a new journal whenever its own turns out to be outdated. */
  async #inCurrent<T>(work: (journal: Journal) => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await work(await this.#current());
      } catch (error) {
        if (!(error instanceof Outdated)) throw error;
      }
    }
  }

  async #drive(journal: Journal): Promise<number | null> {
    const [{ run }, schedule, { lease }] = [journal, this.#schedule, this];
    // The wind-up does this too, but only after every call has ended, and nested runs must not go on until then.
    if (run.status === 'cancelled' && this.#busy.size > 0) await cancelNested(this.log, run).catch(this.warn);
    for (let sliceEnd = lease.now() + SLICE_MS; ;) {
      if (lease.isShaky) await lease.steadied();
      if (journal.isOutdated) throw new Outdated();
      lease.assertHeld();
      if (!this.room.grow(lease, journal.bytes)) lease.askToYield();
      if (journal.isBehind) await journal.stored;
      if (!this.isWindingDown && !isFinished(run.status))
        for (const job of schedule.take(lease.now())) this.#start(job, journal);
      if (this.#busy.size === 0) {
        if (isFinished(run.status) || schedule.isDone) return this.#finish(journal);
        if (run.status === 'running' && !this.isWindingDown && schedule.awaitsOnlyPeople)
          journal.note({ type: 'run_suspended' });
        const dueAt = lease.yielding.aborted ? lease.now() : schedule.wakeAt;
        if (lease.yielding.aborted || dueAt > lease.now() + LINGER_MS)
          return journal.stored.then(() => (dueAt < Infinity ? dueAt : null));
      }
      await this.#woken(this.isWindingDown ? Infinity : schedule.wakeAt);
      if (lease.now() < sliceEnd) continue;
      await setImmediate();
      sliceEnd = lease.now() + SLICE_MS;
    }
  }

  #start(job: Job, journal: Journal): void {
    const { step, index, scope } = job;
    const busy = this.#busy.getOrInsertComputed(step.name, () => new Set()).add(index);
    const work = new UnitWork(this, journal, step, index, scope);
    const nestedChanges = this.#nestedChanges;
    const end = (restMs: number | void) => {
      if (busy.delete(index) && busy.size === 0) this.#busy.delete(step.name);
      const now = this.lease.now();
      this.#schedule.giveBack(job, now, now + (restMs ?? 0));
      // The news may have come just after this unit looked.
      if (nestedChanges !== this.#nestedChanges) this.#schedule.lookAtNested(now);
      this.#signal();
    };
    (job.expands ? expandStep(work) : workOnUnit(work)).then(end, async (error: unknown) => {
      if (!(error instanceof Outdated || error instanceof Fenced || error instanceof RunGone)) {
        this.warn(error);
        await pause(AFTER_FAILURE_MS, this.lease.yielding);
      }
      end();
    });
  }

  async #finish(journal: Journal): Promise<null> {
    const { run } = journal;
    if (run.status === 'cancelled') await windUp(this.log, journal);
    if (!isFinished(run.status))
      journal.note({ type: failedStep(run) === undefined ? 'run_succeeded' : 'run_failed' });
    journal.close();
    await journal.stored;
    this.lease.end();
    return null;
  }

  #current(): Promise<Journal> | Journal {
    const { journal } = this.#schedule;
    return journal.isOutdated
      ? (this.#opening ??= this.#reopen().finally(() => (this.#opening = undefined)))
      : journal;
  }

  /** Holds on through a failure of the database for as long as the lease does, since results may be waiting to be stored. */
  async #reopen(): Promise<Journal> {
    for (;;) {
      this.lease.assertHeld();
      try {
        const { id, epoch } = this.lease.claim;
        this.#isCommanded = false;
        const [row, isCurrent] = await Promise.all([this.log.find(id), this.log.isCurrent({ id, epoch })]);
        if (row && !isCurrent) this.lease.lose();
        else return await this.#open(row);
      } catch (error) {
        if (error instanceof RunGone) throw error;
        await pause(AFTER_FAILURE_MS);
      }
    }
  }

  async #open(row: RunRow | undefined): Promise<Journal> {
    const run = row && (await this.log.fold(row));
    if (!run) throw new RunGone();
    const journal = new Journal(this.log, this.lease, run, row.bytes, (cause) => {
      if (cause !== undefined && !(cause instanceof Fenced)) this.warn(cause);
      this.#signal();
    });
    this.#schedule = new Schedule(journal, this.#busy);
    // A command that came while the log was being read may not be in it.
    if (this.#isCommanded) journal.doubt();
    return journal;
  }

  #signal(): void {
    this.#isWoken = true;
    this.#wake?.();
  }

  async #woken(at: number): Promise<void> {
    if (!this.#isWoken) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        if (at < Infinity) timer = setTimeout(resolve, Math.min(2 ** 30, Math.max(1, at - this.lease.now())));
      });
      clearTimeout(timer);
    }
    this.#isWoken = false;
  }
}
