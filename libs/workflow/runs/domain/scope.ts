import { hash } from 'node:crypto';
import { ExpressionError } from '#expression/compile';
import { canonicalJson, type Json, type JsonObject, setMember, stringifyJson } from '#expression/json';
import type { Step } from '../../graph/domain/graph.js';
import { parentOf, type RunState } from './run.js';

/** What a step's expressions see, apart from data. Each iteration has a `self` of its own. */
export type StepScope = { inputs: JsonObject; self: JsonObject; run: JsonObject; steps: JsonObject };

export function scopeOf(run: RunState, { reads }: Step): StepScope {
  const steps: JsonObject = {};
  for (const name of reads) {
    const { status, output, error } = run.steps.get(name)!.whole;
    setMember<Json>(steps, name, { status, output, error: error && { ...error } });
  }
  const { id, graph, startedAt, principal, inputs } = run;
  return {
    inputs,
    self: {},
    steps,
    run: { id, workflow: graph.document.name, startedAt, principal, parent: parentOf(run) },
  };
}

export function withItem(scope: StepScope, { forEach }: Step, item: Json, index: number): StepScope {
  return { ...scope, self: { index, [forEach!.item]: item } };
}

/** A declared key that a header cannot carry is replaced by its digest. An empty one would make all runs count as one. */
export function declaredKey(value: Json): string {
  if (value === null || value === '')
    throw new ExpressionError('expression_failed', `gave ${stringifyJson(value)}, which is no key`, [
      'task',
      'idempotencyKey',
    ]);
  const text = typeof value === 'string' ? value : stringifyJson(value);
  return /^[\x21-\x7e]{1,200}$/.test(text) ? text : hash('sha256', JSON.stringify(text));
}

/** It names the item too, because a list that is expanded again after `resume --from` may have another in that place. */
export function ownKey({ id, steps }: RunState, step: string, index: number | null): string {
  if (index === null) return `${id}.${step}`;
  return `${id}.${step}.${index}.${hash('sha256', canonicalJson(steps.get(step)!.items![index])).slice(0, 8)}`;
}
