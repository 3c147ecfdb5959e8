import { setMaxListeners } from 'node:events';
import { messageOf } from '#documents/domain/wording';
import {
  DELIVERED,
  DriveFault,
  isFinal,
  isOutcome,
  NOT_SENT,
  type Outcome,
  type Trouble,
} from '#plugin/outcome';
import type { Writable, WriteCall, WriteItem } from '#plugin/sink';
import { OUTAGE_SUSPICION, suspicionOf } from './domain/suspicion.js';
import { ticketOf, type WriteReport } from './domain/wire.js';

/** Item by item, a write starts nothing new after this long, which bounds what a crash repeats. */
const STARTING_MS = 500;
/** An item that has been under way this long no longer keeps its round waiting. */
const HANGING_MS = 1000;
const LOOK_MS = 20;

/** One page on its way into a sink. It can report at any time, and goes on after it has. */
export class Write {
  readonly #outcomes: Outcome[];
  readonly #startedAt = new Map<number, number>();
  readonly #stop = new AbortController();
  readonly #call: WriteCall;
  #trouble: Trouble | null = null;
  #isWhole = true;
  #isDone = false;
  #done: Promise<void> = Promise.resolve();

  constructor(
    private readonly id: string,
    private readonly items: readonly WriteItem[],
    call: Omit<WriteCall, 'stop'>,
    /** Whether items may be sent again after a sink has failed in a way that it did not classify. */
    private readonly isRepeatable = true,
  ) {
    this.#outcomes = items.map(() => NOT_SENT);
    this.#call = { ...call, stop: this.#stop.signal };
    setMaxListeners(0, this.#stop.signal);
  }

  get lane(): string {
    return this.#call.lane;
  }

  get isDone(): boolean {
    return this.#isDone;
  }

  /** `work` opens the sink and calls `asPage` or `byItem`. If it throws, what was not started is not sent. */
  start(work: () => Promise<void>): Promise<void> {
    return (this.#done = work()
      .catch((error: unknown) => this.#stopFor(error))
      .finally(() => (this.#isDone = true)));
  }

  stop(): void {
    this.#stop.abort();
  }

  async asPage(sink: Writable): Promise<void> {
    await this.#send(sink, [...this.items.keys()]);
  }

  /** Concurrent across records, in order within one. */
  async byItem(sink: Writable): Promise<void> {
    this.#isWhole = false;
    const records = Map.groupBy(this.items.keys(), (index) => this.items[index]!.key);
    const queue = records.values();
    const startBy = performance.now() + STARTING_MS;
    const timer = setTimeout(() => this.stop(), STARTING_MS);
    let suspicion = 0;
    const work = async () => {
      for (const changes of queue) {
        for (const index of changes) {
          // The clock, not the timer, is what stops a process that was frozen meanwhile.
          if (this.#stop.signal.aborted || performance.now() > startBy) return;
          await this.#send(sink, [index]);
          const outcome = this.#outcomes[index]!;
          suspicion = isFinal(outcome) ? 0 : suspicion + suspicionOf(outcome);
          if (suspicion >= OUTAGE_SUSPICION) this.stop();
          if (!isFinal(outcome)) break;
        }
      }
    };
    await Promise.all(Array.from({ length: Math.min(sink.concurrency ?? 1, records.size) }, work));
    clearTimeout(timer);
  }

  /** Resolves when the write is done, when all that is left of it hangs, or after a second if it is one call. */
  ripen(): Promise<void> {
    const hangs = (startedAt: number) => performance.now() - startedAt >= HANGING_MS;
    return new Promise((resolve) => {
      const look = () => {
        if (this.#isWhole || (this.#stop.signal.aborted && this.#startedAt.values().every(hangs))) resolve();
        else timer = setTimeout(look, LOOK_MS);
      };
      let timer = setTimeout(look, HANGING_MS);
      void this.#done.then(() => resolve(clearTimeout(timer)));
    });
  }

  /** An item is reported as not sent only once it can no longer be started. */
  report(): WriteReport {
    const mayStartMore = this.#isWhole || !this.#stop.signal.aborted;
    if (mayStartMore && !this.#isDone) return { exceptions: [], trouble: null, running: true };
    const exceptions: WriteReport['exceptions'] = [];
    this.#outcomes.forEach((outcome, index) => {
      if (this.#startedAt.has(index)) {
        exceptions.push([
          index,
          { status: 'waiting', reason: 'in_flight', ticket: ticketOf(this.id, index) },
        ]);
      } else if (outcome !== DELIVERED) exceptions.push([index, outcome]);
    });
    return { exceptions, trouble: this.#trouble, running: false };
  }

  async #send(sink: Writable, indexes: number[]): Promise<void> {
    if (!this.#isWhole) this.#startedAt.set(indexes[0]!, performance.now());
    let outcomes: Outcome[];
    try {
      outcomes = await sink.write(
        indexes.map((index) => this.items[index]!),
        this.#call,
      );
      if (outcomes.length !== indexes.length)
        throw new Error(`it answered ${outcomes.length} of ${indexes.length} items`);
      if (!outcomes.every(isOutcome)) throw new Error('it answered with something that is no outcome');
    } catch (error) {
      this.#stopFor(error);
      const unknown: Outcome = { status: 'uncertain', error: this.#trouble!, outage: true };
      outcomes = indexes.map(() => (error instanceof DriveFault || this.isRepeatable ? NOT_SENT : unknown));
    }
    indexes.forEach((index, at) => (this.#outcomes[index] = outcomes[at]!));
    this.#startedAt.delete(indexes[0]!);
  }

  #stopFor(error: unknown): void {
    this.stop();
    if (this.#trouble?.phase === 'blocked') return;
    const fault =
      error instanceof DriveFault
        ? error
        : new DriveFault('degraded', 'sink_failed', `The sink failed: ${messageOf(error)}`);
    this.#trouble = fault.trouble;
  }
}
