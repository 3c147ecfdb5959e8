import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import type { Fault } from '#client/answers';
import { Problem } from '#client/problem';
import type { DryRun, PlannedStep } from '#client/run-answers';
import type { Json, JsonObject } from '#expression/json';
import type { Methods } from '#models/methods';
import type { Outcome } from '#plugin/outcome';
import { requireInputs, type Step, type StepExpression } from '../graph/domain/graph.js';
import type { Graphs } from '../graph/graphs.js';
import { evaluateGuard } from '../guards/guard.js';
import { evolve } from './domain/evolve.js';
import { isMet } from './domain/progress.js';
import { initialRun, newStep, type RunState, unitOf } from './domain/run.js';
import { scopeOf, type StepScope, withItem } from './domain/scope.js';
import { expand } from './expand.js';

export interface DryRunJob {
  principal: string;
  workflow: string;
  inputs: JsonObject;
}

type Plan = Pick<PlannedStep, 'plan' | 'error'>;

/** A plan for each item of a `forEach`, or else one for the whole step. */
interface Walked {
  plans: Plan[];
  items: Json[] | null;
}

/** Small enough for one message even with 100,000 iterations: only the first failures keep their errors. */
export interface StepPlans {
  name: string;
  isExpanded: boolean;
  plans: Plan['plan'][];
  errors: [index: number, error: Fault][];
}

const AT_ONCE = 256;
const MOST_ERRORS = 100;
const WITHIN_MS = 50_000;
const NO_SINK: Fault = { code: 'sink_unavailable', message: 'guard: no sink service took the call' };

const planOf = (plan: Plan['plan']): Plan => ({ plan, error: null });
const failure = (outcome: Outcome): Plan => ({
  plan: 'fail',
  error: 'error' in outcome ? outcome.error : NO_SINK,
});

/** A `forEach` over nothing shows as one step that runs. */
function packPlans(name: string, { plans, items }: Walked): StepPlans {
  if (plans.length === 0) return { name, isExpanded: false, plans: ['run'], errors: [] };
  const errors = plans
    .flatMap(({ error }, index): StepPlans['errors'] => (error ? [[index, error]] : []))
    .slice(0, MOST_ERRORS);
  return { name, isExpanded: items !== null, plans: plans.map(({ plan }) => plan), errors };
}

export function expandPlans(steps: StepPlans[]): DryRun {
  return {
    steps: steps.flatMap(({ name, isExpanded, plans, errors }) => {
      const byIndex = new Map(errors);
      return plans.map((plan, index) => ({
        name,
        index: isExpanded ? index : null,
        plan,
        error: byIndex.get(index) ?? null,
      }));
    }),
  };
}

/** Folds the events that the plans stand for, so that later steps see of this one what they would in a run. */
function settleAsPlanned(run: RunState, step: string, { plans, items }: Walked): void {
  const at = run.startedAt;
  if (items) evolve(run, { type: 'step_expanded', step, items, at });
  for (const [position, { plan, error }] of plans.entries()) {
    const index = items ? position : null;
    if (error) evolve(run, { type: 'step_failed', step, index, error, at });
    else if (plan === 'guarded' || plan === 'dependency')
      evolve(run, { type: 'step_skipped', step, index, reason: plan, at });
    else evolve(run, { type: 'step_succeeded', step, index, output: null, at });
  }
  // They read only the sum, and the iterations of many steps would fill a worker's memory.
  run.steps.set(step, { ...newStep(), whole: unitOf(run, step, null) });
}

/** Walks a workflow as if each step that runs succeeded. It evaluates guards and lists, takes no lock and stores nothing. */
export class DryRunner {
  constructor(
    private readonly graphs: Graphs,
    private readonly methods: Methods,
  ) {}

  async plan({ principal, workflow, inputs }: DryRunJob): Promise<StepPlans[]> {
    const { compiled: graph } = await this.graphs.current(principal, workflow);
    const run = {
      ...initialRun(randomUUID(), graph),
      inputs: requireInputs(graph, inputs),
      principal,
      startedAt: new Date().toISOString(),
    };
    const planned = new Map<string, StepPlans>();
    const unknown = new Set<string>();
    for (const step of graph.steps.values()) {
      const walked = await this.#planStep(run, step, unknown);
      settleAsPlanned(run, step.name, walked);
      if (walked.plans.some(({ plan }) => plan === 'run' || plan === 'unknown')) unknown.add(step.name);
      planned.set(step.name, packPlans(step.name, walked));
    }
    return graph.document.steps.map(({ name }) => planned.get(name)!);
  }

  async #planStep(run: RunState, step: Step, unknown: Set<string>): Promise<Walked> {
    const whole = (plan: Plan) => ({ plans: [plan], items: null });
    const isUnknown = ({ steps }: StepExpression) => [...steps].some((name) => unknown.has(name));
    const { principal } = run;
    const guarded = async (scope: StepScope): Promise<Plan> => {
      if (!step.guard || isUnknown(step.guard)) return planOf(step.guard ? 'unknown' : 'run');
      const result = await evaluateGuard({ methods: this.methods, principal, step, scope, now: Date.now });
      return result.verdict === 'failed'
        ? failure(result.outcome)
        : planOf(result.verdict === 'done' ? 'guarded' : 'run');
    };
    if (!step.depends.every(({ step: name, on }) => isMet(on, run.steps.get(name)!.whole)))
      return whole(planOf('dependency'));
    const scope = scopeOf(run, step);
    if (!step.forEach) return whole(await guarded(scope));
    if (isUnknown(step.forEach.list)) return whole(planOf('unknown'));
    const items = await expand(step, scope, this.methods.view({ principal, now: Date.now }));
    if (!Array.isArray(items)) return whole(failure(items));
    const plans: Plan[] = [];
    while (plans.length < items.length) {
      if (Date.now() - Date.parse(run.startedAt) > WITHIN_MS) {
        throw new Problem(
          422,
          'dry_run_too_slow',
          `The guards take over ${WITHIN_MS / 1000}s. Try with fewer items.`,
        );
      }
      const some = items.slice(plans.length, plans.length + AT_ONCE);
      plans.push(
        ...(await Promise.all(
          some.map((item, at) => guarded(withItem(scope, step, item, plans.length + at))),
        )),
      );
      await setImmediate();
    }
    return { plans, items };
  }
}
