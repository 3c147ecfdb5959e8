import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { Problem } from '#client/problem';
import { DELIVERED, refused } from '#plugin/outcome';
import { compileWorkflow } from '../graph/domain/graph.js';
import { decide } from './domain/decide.js';
import { evolve } from './domain/evolve.js';
import { failedStep, settleUnit } from './domain/progress.js';
import { initialRun, isFinished, unitOf } from './domain/run.js';
import { Schedule } from './schedule.js';

const error = { code: 'e', message: 'e' };
const ENDS = {
  succeeds: DELIVERED,
  fails: refused('e', 'e'),
  retries: { status: 'failed', retry: true, error },
  waits: { status: 'waiting', reason: 'rate_limited', delayMs: 5000, error },
  lost: { status: 'uncertain', error },
};

const shape = fc.record({
  depends: fc.array(fc.tuple(fc.nat(), fc.constantFrom('succeeded', 'succeeded', 'failed', 'always')), {
    maxLength: 2,
  }),
  size: fc.option(fc.nat(5), { freq: 2 }),
  concurrency: fc.integer({ min: 1, max: 3 }),
  allowFailure: fc.constantFrom(false, false, true),
});

const graphOf = (shapes) =>
  compileWorkflow({
    kind: 'workflow',
    name: 'w',
    steps: shapes.map(({ depends, size, concurrency, allowFailure }, n) => ({
      name: `s${n}`,
      task: { modelName: 'm', method: 'm' },
      depends: n === 0 ? [] : depends.map(([other, on]) => ({ step: `s${other % n}`, on })),
      allowFailure,
      ...(size !== null && { concurrency, forEach: { item: 'n', in: [...Array(size).keys()] } }),
    })),
  });

/** A worker and a person in miniature, on the real fold, decisions, schedule and queues. `pick` makes each choice. */
class Simulation {
  log = [];
  now = 0;
  /** The units whose work is known to be done. */
  done = new Set();
  busy = new Map();
  jobs = [];

  constructor(
    readonly graph,
    readonly pick,
  ) {
    this.reopen();
  }

  reopen() {
    const run = this.log.reduce(evolve, initialRun('r', this.graph));
    if (this.run) expect(run).toEqual(this.run);
    this.run = run;
    this.schedule = new Schedule(this, this.busy);
  }

  note(fact) {
    const event = { ...fact, at: new Date(this.now).toISOString() };
    this.log.push(event);
    evolve(this.run, structuredClone(event));
  }

  command(command) {
    for (const fact of decide(this.run, { principal: 'p', ...command })) this.note(fact);
    this.reopen();
  }

  units(name) {
    const { items, whole, iterations } = this.run.steps.get(name);
    return items === null ? [whole] : iterations;
  }

  /** By the units alone, without the sum that the fold keeps. */
  allows({ step, on }) {
    const units = this.units(step);
    if (units.some(({ status }) => !['succeeded', 'failed', 'skipped'].includes(status))) return undefined;
    if (on === 'always') return true;
    if (units.some(({ reason }) => reason === 'dependency')) return false;
    return units.some(({ status }) => status === 'failed') === (on === 'failed');
  }

  start(job) {
    const { step, index, expands } = job;
    const busy = this.busy.get(step.name) ?? new Set();
    const unit = unitOf(this.run, step.name, index);
    expect([busy.has(index), this.done.has(`${step.name} ${index}`)]).toEqual([false, false]);
    expect(step.depends.map((each) => this.allows(each))).toEqual(step.depends.map(() => true));
    expect(unit.until ?? 0).toBeLessThanOrEqual(this.now);
    this.busy.set(step.name, busy.add(index));
    const heldBack = this.units(step.name).filter((each) => each.isHeldBack && each.until > this.now);
    expect(busy.size + heldBack.length).toBeLessThanOrEqual(step.concurrency);
    if (!expands && !unit.resolution) this.note({ type: 'step_started', step: step.name, index });
    this.jobs.push(job);
  }

  end(job) {
    const { step, index, expands } = job;
    const [place, unit] = [{ step: step.name, index }, unitOf(this.run, step.name, index)];
    const fate = unit.resolution
      ? { succeeded: 'succeeds', failed: 'fails' }[unit.resolution.outcome]
      : this.pick(['succeeds', 'succeeds', 'guarded', ...Object.keys(ENDS)]);
    if (expands) this.note({ type: 'step_expanded', step: step.name, items: step.forEach.list({}) });
    else if (fate === 'guarded') this.note({ type: 'step_skipped', ...place, reason: 'guarded' });
    else
      this.note(
        settleUnit(
          place,
          step,
          unit,
          { outcome: ENDS[fate], output: index, isOnce: true },
          this.now,
          () => 0,
        ),
      );
    if (!expands && ['succeeds', 'guarded'].includes(fate)) this.done.add(`${step.name} ${index}`);
    expect(unitOf(this.run, step.name, index).attempts).toBeLessThanOrEqual(3);
    const busy = this.busy.get(step.name);
    if (busy.delete(index) && busy.size === 0) this.busy.delete(step.name);
    this.schedule.giveBack(job, this.now, this.now);
  }

  uncertain() {
    return [...this.run.steps].flatMap(([step, { items }]) =>
      this.units(step).flatMap(({ status, resolution }, index) =>
        status === 'uncertain' && !resolution ? [{ step, index: items && index }] : [],
      ),
    );
  }

  toTheEnd() {
    for (let turns = 0; !isFinished(this.run.status); turns++) {
      expect(turns, 'it is stuck').toBeLessThan(2000);
      for (const job of this.schedule.take(this.now)) this.start(job);
      const uncertain = this.uncertain();
      const isSuspended = this.jobs.length === 0 && this.schedule.awaitsOnlyPeople;
      if (isSuspended) expect([uncertain.length > 0, this.schedule.wakeAt]).toEqual([true, Infinity]);
      if (isSuspended || (uncertain.length > 0 && this.pick([true, false, false])))
        this.command({
          command: 'resolve',
          ...this.pick(uncertain),
          outcome: this.pick(['succeeded', 'failed']),
          output: null,
        });
      else if (this.pick([true, false, false, false])) this.reopen();
      else if (this.jobs.length > 0) this.end(this.jobs.splice(this.pick([...this.jobs.keys()]), 1)[0]);
      else if (this.schedule.isDone)
        this.note({ type: failedStep(this.run) ? 'run_failed' : 'run_succeeded' });
      else this.now = this.schedule.wakeAt;
      this.now = Math.ceil(this.now);
    }
  }
}

it('ends any run, with no unit started early, twice or past its concurrency, through takeovers and resumes', async () => {
  const choices = fc.iterator(fc.noBias(fc.nat()), { minLength: Infinity });
  await fc.assert(
    fc.property(fc.array(shape, { minLength: 1, maxLength: 6 }), choices, (shapes, stream) => {
      const pick = (options) => options[stream.next().value % options.length];
      const simulation = new Simulation(graphOf(shapes), pick);
      const steps = [...simulation.graph.steps.values()];
      for (let round = 0; round < 3; round++) {
        simulation.toTheEnd();
        const has = ({ name }, test) => simulation.units(name).some(test);
        const hasFailed = steps.some(
          (step) => !step.allowFailure && has(step, ({ status }) => status === 'failed'),
        );
        expect(simulation.run.status).toBe(hasFailed ? 'failed' : 'succeeded');
        for (const step of steps) {
          expect(simulation.allows({ step: step.name, on: 'always' })).toBe(true);
          if (has(step, ({ reason }) => reason === 'dependency'))
            expect(step.depends.map((each) => simulation.allows(each))).toContain(false);
        }
        expect(() => simulation.command({ command: 'cancel' })).toThrow(Problem);
        if (!hasFailed) expect(() => simulation.command({ command: 'resume', from: null })).toThrow(Problem);
        const from = pick([...(hasFailed ? [null, null] : []), pick(steps).name]);
        simulation.command({ command: 'resume', from });
        for (const unit of simulation.done) {
          const [name] = unit.split(' ');
          if (name === from || simulation.graph.follows(name, from)) simulation.done.delete(unit);
        }
      }
      simulation.command({ command: 'cancel' });
      expect(decide(simulation.run, { command: 'cancel', principal: 'p' })).toEqual([]);
    }),
    { numRuns: 300 },
  );
});
