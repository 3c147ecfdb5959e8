import type { Step } from '../graph/domain/graph.js';
import { readiness } from './domain/progress.js';
import { isSettled } from './domain/run.js';
import { scopeOf, type StepScope, withItem } from './domain/scope.js';
import { StepQueue } from './domain/step-queue.js';
import type { Journal } from './journal.js';

/** By step, the units that are being worked on. A null index is the step itself, or the expansion of its `forEach`. */
export type Busy = Map<string, Set<number | null>>;

export interface Job {
  step: Step;
  index: number | null;
  scope: StepScope;
  expands: boolean;
}

const NONE = new Set<never>();

/** Says what to work on in one journal's run. A step starts as soon as its own dependencies allow. */
export class Schedule {
  /** In the graph's order, so that one pass carries a skip all the way down. */
  #blocked: Step[];
  readonly #open = new Map<string, { queue: StepQueue; scope: StepScope }>();
  #mayUnblock = true;

  constructor(
    readonly journal: Journal,
    private readonly busy: Busy,
  ) {
    const { graph, steps } = journal.run;
    this.#blocked = [...graph.steps.values()].filter(({ name }) => !isSettled(steps.get(name)!.whole));
  }

  get isDone(): boolean {
    return this.#blocked.length + this.#open.size === 0;
  }

  get wakeAt(): number {
    return Math.min(...[...this.#open.values()].map(({ queue }) => queue.wakeAt));
  }

  get awaitsOnlyPeople(): boolean {
    return this.#open.size > 0 && this.#open.values().every(({ queue }) => queue.awaitsOnlyPeople);
  }

  take(now: number): Job[] {
    const jobs: Job[] = [];
    if (this.#mayUnblock) this.#blocked = this.#blocked.filter((step) => !this.#unblock(step, now, jobs));
    this.#mayUnblock = false;
    for (const { queue, scope } of this.#open.values()) {
      const { step } = queue;
      const { items } = this.journal.run.steps.get(step.name)!;
      for (const index of queue.take(now)) {
        jobs.push({
          step,
          index,
          expands: false,
          scope: index === null ? scope : withItem(scope, step, items![index]!, index),
        });
      }
    }
    return jobs;
  }

  /** Call it once the job is no longer among the busy ones. */
  giveBack({ step: { name }, index, expands }: Job, now: number, notBefore: number): void {
    const open = this.#open.get(name);
    if (!expands) open?.queue.put(index, now, notBefore);
    const isOver = isSettled(this.journal.run.steps.get(name)!.whole) && !this.busy.has(name);
    if (isOver) this.#open.delete(name);
    if (isOver || !open) this.#mayUnblock = true;
  }

  lookAtNested(now: number): void {
    for (const { queue } of this.#open.values()) queue.lookAtNested(now);
  }

  /** False while the step stays blocked. */
  #unblock(step: Step, now: number, jobs: Job[]): boolean {
    const { run } = this.journal;
    const { whole, items } = run.steps.get(step.name)!;
    if (isSettled(whole)) return true;
    const standing = readiness(run, step, (name) => this.busy.has(name));
    if (standing === 'waiting') return false;
    if (standing === 'unmet')
      this.journal.note({ type: 'step_skipped', step: step.name, index: null, reason: 'dependency' });
    else if (step.forEach && (items === null || this.busy.get(step.name)?.has(null))) {
      if (!this.busy.has(step.name))
        jobs.push({ step, index: null, scope: scopeOf(run, step), expands: true });
      return false;
    } else {
      const queue = new StepQueue(run, step, this.busy.get(step.name) ?? NONE, now);
      this.#open.set(step.name, { queue, scope: scopeOf(run, step) });
    }
    return true;
  }
}
