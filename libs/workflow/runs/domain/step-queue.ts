import type { Step } from '../../graph/domain/graph.js';
import { wakeAt } from './progress.js';
import { awaitsPerson, isSettled, type RunState, type Unit, unitOf } from './run.js';

type Index = number | null;

/** Says which units of one step to work on next, within its concurrency, at a cost that does not grow with their number. */
export class StepQueue {
  #ready: Index[] = [];
  #head = 0;
  /** By when they need looking at. */
  readonly #parked = new Map<Index, number>();
  /** Those that are being worked on, those whose nested run is, and those that were held back, as the next would be. */
  readonly #placed = new Set<Index>();
  #wakeAt = Infinity;

  /** `busy` are being worked on already. */
  constructor(
    private readonly run: RunState,
    readonly step: Step,
    busy: ReadonlySet<Index>,
    now: number,
  ) {
    const indexes: Index[] = step.forEach ? [...run.steps.get(step.name)!.iterations.keys()] : [null];
    for (const index of indexes) {
      const unit = this.#unit(index);
      if (busy.has(index)) this.#placed.add(index);
      else if (unit.run !== null && !isSettled(unit)) this.#park(index, unit, now);
      else this.put(index, now);
    }
  }

  /** When a parked unit is next due. */
  get wakeAt(): number {
    return this.#wakeAt;
  }

  get awaitsOnlyPeople(): boolean {
    if (this.#head < this.#ready.length || this.#placed.size > 0) return false;
    for (const index of this.#parked.keys()) if (!awaitsPerson(this.#unit(index))) return false;
    return true;
  }

  /** The units to work on now. Each comes back through `put`. */
  take(now: number): Index[] {
    const taken = now >= this.#wakeAt ? this.#unpark(now) : [];
    while (this.#placed.size < this.step.concurrency && this.#head < this.#ready.length) {
      const index = this.#ready[this.#head++] as Index;
      this.#placed.add(index);
      taken.push(index);
    }
    if (this.#head === this.#ready.length) [this.#ready, this.#head] = [[], 0];
    return taken;
  }

  put(index: Index, now: number, notBefore = now): void {
    const unit = this.#unit(index);
    this.#placed.delete(index);
    if (isSettled(unit)) return;
    const at = Math.max(notBefore, wakeAt(unit, now));
    if (at <= now) this.#ready.push(index);
    else this.#park(index, unit, at);
  }

  /** One of the run's nested runs has changed. */
  lookAtNested(now: number): void {
    if (this.step.task.kind !== 'workflow') return;
    for (const index of this.#parked.keys())
      if (this.#unit(index).status === 'running') this.#park(index, this.#unit(index), now);
  }

  #park(index: Index, { status, reason, run, isHeldBack }: Unit, at: number): void {
    if (isHeldBack || (status === 'running' && run !== null && reason === null)) this.#placed.add(index);
    this.#parked.set(index, at);
    this.#wakeAt = Math.min(this.#wakeAt, at);
  }

  #unpark(now: number): Index[] {
    const placed: Index[] = [];
    let earliest = Infinity;
    for (const [index, at] of this.#parked) {
      if (at > now) earliest = Math.min(earliest, at);
      else {
        this.#parked.delete(index);
        (this.#placed.has(index) ? placed : this.#ready).push(index);
      }
    }
    // Going through a great many takes a while, so it is not done for each one that falls due.
    this.#wakeAt = Math.max(earliest, now + this.#parked.size / 1000);
    return placed;
  }

  #unit(index: Index): Unit {
    return unitOf(this.run, this.step.name, index);
  }
}
