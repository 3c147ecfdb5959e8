import { hash } from 'node:crypto';
import { type Json, type JsonObject, setMember, stringifyJson } from '#expression/json';
import type { Step } from '../../graph/domain/graph.js';
import type { RunState } from './run.js';

/** What a step's expressions see, apart from data. Each iteration has a `self` of its own. */
export type StepScope = { inputs: JsonObject; self: JsonObject; run: JsonObject; steps: JsonObject };

export function scopeOf(run: RunState, { reads }: Step): StepScope {
  const steps: JsonObject = {};
  for (const name of reads) {
    const { status, output, error } = run.steps.get(name)!.whole;
    setMember<Json>(steps, name, { status, output, error: error && { ...error } });
  }
  const { id, graph, startedAt, principal, ancestors, inputs } = run;
  return {
    inputs,
    self: {},
    steps,
    run: { id, workflow: graph.document.name, startedAt, principal, parent: ancestors.at(-1) ?? null },
  };
}

export function withItem(scope: StepScope, { forEach }: Step, item: Json, index: number): StepScope {
  return { ...scope, self: { index, [forEach!.item]: item } };
}

/** A declared key that a header cannot carry is replaced by its digest. */
export function declaredKey(value: Json): string {
  const text = typeof value === 'string' ? value : stringifyJson(value);
  return /^[\x21-\x7e]{1,200}$/.test(text) ? text : hash('sha256', JSON.stringify(text));
}

export function ownKey({ id }: RunState, step: string, index: number | null): string {
  return index === null ? `${id}.${step}` : `${id}.${step}.${index}`;
}
