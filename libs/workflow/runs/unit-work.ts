import type { RunFact, StepPlace } from '#client/run-answers';
import type { Batcher } from '#database/batcher';
import type { Evaluate } from '#expression/compile';
import type { Json } from '#expression/json';
import type { DataView } from '#models/data-view';
import type { FoundMethod, Methods } from '#models/methods';
import type { Outcome } from '#plugin/outcome';
import type { Lease } from '#slots/lease';
import type { Step } from '../graph/domain/graph.js';
import type { Lock, Taken } from '../guards/locks.js';
import { settleUnit } from './domain/progress.js';
import { type RunState, type Unit, unitOf } from './domain/run.js';
import { declaredKey, ownKey, type StepScope } from './domain/scope.js';
import type { Journal } from './journal.js';
import type { RunLog } from './run-log.js';

export interface RunServices {
  log: RunLog;
  methods: Methods;
  locks: Batcher<Lock, Taken>;
}

/** What the work on a unit needs of its turn. */
export interface Turn extends RunServices {
  lease: Lease;
  /** A model's method as it is now. */
  method(model: string, method: string): Promise<FoundMethod>;
  /** Stores what the outside has done, in whichever journal is current by then, unless `write` finds it no longer needed. */
  land(write: (journal: Journal) => void): Promise<void>;
  /** Whether the run should start nothing more. */
  readonly isWindingDown: boolean;
}

/** One look at one unit, by the journal of that moment. */
export class UnitWork {
  readonly run: RunState;
  readonly place: StepPlace;
  readonly now = () => this.turn.lease.now();
  #view: DataView | undefined;

  constructor(
    readonly turn: Turn,
    readonly journal: Journal,
    readonly step: Step,
    index: number | null,
    readonly scope: StepScope,
  ) {
    this.run = journal.run;
    this.place = { step: step.name, index };
  }

  get unit(): Unit {
    return this.unitIn(this.journal);
  }

  get view(): DataView {
    return (this.#view ??= this.turn.methods.view({ principal: this.run.principal, now: this.now }));
  }

  /** When it times out, if it starts now. */
  get until(): string | undefined {
    return this.step.timeoutMs === null
      ? undefined
      : new Date(this.now() + this.step.timeoutMs).toISOString();
  }

  unitIn({ run }: Journal): Unit {
    return unitOf(run, this.place.step, this.place.index);
  }

  evaluate(expression: Evaluate): Promise<Json> {
    return this.view.evaluate(expression, this.scope);
  }

  /** The task's inputs and idempotency key. */
  async arguments(): Promise<{ inputs: Json; idempotencyKey: string }> {
    const { inputs, idempotencyKey } = this.step;
    return {
      inputs: inputs ? await this.evaluate(inputs) : this.run.inputs,
      idempotencyKey: idempotencyKey
        ? declaredKey(await this.evaluate(idempotencyKey))
        : ownKey(this.run, this.place.step, this.place.index),
    };
  }

  fail(code: string, message: string): void {
    this.journal.note({ type: 'step_failed', ...this.place, error: { code, message } });
  }

  /** For an attempt that has not reached the step's own task. */
  settlement(outcome: Outcome): RunFact {
    return settleUnit(
      this.place,
      this.step,
      this.unit,
      { outcome, output: null, isOnce: false },
      this.now(),
      Math.random,
    );
  }
}
