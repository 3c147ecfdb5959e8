import { hash } from 'node:crypto';
import { ExpressionError } from '#expression/compile';
import { ExactNumber, type Json } from '#expression/json';
import { DEFAULT_TIMEOUT_MS, failureOf, type Methods } from '#models/methods';
import { type Outcome, refused } from '#plugin/outcome';
import type { Step } from '../graph/domain/graph.js';
import type { StepScope } from '../runs/domain/scope.js';

export interface Guarding {
  methods: Methods;
  principal: string;
  step: Step;
  scope: StepScope;
  now: () => number;
}

/** `lock` names what the guard read; it is null if that was nothing. */
export type Verdict =
  { verdict: 'done' } | { verdict: 'due'; lock: string | null } | { verdict: 'failed'; outcome: Outcome };

export function isTruthy(value: Json): boolean {
  if (value instanceof ExactNumber) return /^[^eE]*[1-9]/.test(value.text);
  return typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}

class QuestionFailed extends Error {
  constructor(readonly outcome: Outcome) {
    super();
  }
}

/** Evaluates a step's guard on data as it is now. */
export async function evaluateGuard(guarding: Guarding): Promise<Verdict> {
  const { methods, principal, step, scope, now } = guarding;
  const view = methods.view({ principal, now, ask: (...question) => ask(guarding, ...question) });
  try {
    if (isTruthy(await view.evaluate(step.guard!, scope))) return { verdict: 'done' };
  } catch (error) {
    if (error instanceof QuestionFailed) return { verdict: 'failed', outcome: error.outcome };
    // A field of a record that does not exist: nothing is recorded, so nothing is done.
    const isOfMissingRecord = error instanceof ExpressionError && error.selectsFromNull && view.sawMissing;
    if (!isOfMissingRecord) return { verdict: 'failed', outcome: failureOf(error) };
  }
  const read = JSON.stringify([scope.run.workflow, step.name, [...view.reads].sort()]);
  return { verdict: 'due', lock: view.reads.size > 0 ? hash('sha256', read, 'base64url') : null };
}

async function ask(
  { methods, principal, step, scope, now }: Guarding,
  model: string,
  method: string,
  inputs: Json,
) {
  const { self, run } = scope;
  const timeoutMs = step.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  const { outcome, output } = await methods.ask({
    principal,
    model,
    method,
    inputs,
    self,
    run,
    now,
    origin: run.id as string,
    timeoutMs,
  });
  if (outcome.status === 'delivered') return output;
  if (!('error' in outcome)) throw new QuestionFailed(outcome);
  const error = { ...outcome.error, message: `guard: ${model}.${method}: ${outcome.error.message}` };
  throw new QuestionFailed({ ...outcome, error });
}

export const UNSTEADY_GUARD = refused(
  'guard_unsteady',
  'guard: reads other records each time that it is evaluated',
);
