import type { Finding } from '#documents/domain/finding';
import { quote, suggest } from '#documents/domain/wording';
import type { Condition, StepDocument } from './workflow.js';

export interface Dependency {
  step: string;
  on: Condition;
}

export function dependenciesOf({ depends = [] }: StepDocument): Dependency[] {
  return depends.map((each) =>
    typeof each === 'string' ? { step: each, on: 'succeeded' } : { on: 'succeeded', ...each },
  );
}

export interface Order {
  /** Each after all that it depends on. */
  names: string[];
  /** Whether a step depends on another, directly or not. */
  follows: (step: string, other: string) => boolean;
  /** With any, the rest is of no use. */
  findings: Finding[];
}

export function orderSteps(steps: readonly StepDocument[]): Order {
  const findings: Finding[] = [];
  const places = new Map<string, number>();
  steps.forEach(({ name }, index) => {
    if (!places.has(name)) places.set(name, index);
    else
      findings.push({
        path: ['steps', index, 'name'],
        code: 'duplicate_name',
        message: `${quote(name)} names two steps`,
      });
  });
  // A bit for each step, since sets of names would hold half a million entries for a chain of 1,000.
  const ancestors = new Map<string, bigint>();
  const bitOf = (name: string) => (places.has(name) ? 1n << BigInt(places.get(name)!) : 0n);
  const trail: string[] = [];
  const visit = (name: string): bigint => {
    if (ancestors.has(name)) return ancestors.get(name)!;
    const index = places.get(name)!;
    let own = 0n;
    trail.push(name);
    dependenciesOf(steps[index]!).forEach(({ step }, at) => {
      const refuse = (code: string, message: string) =>
        findings.push({ path: ['steps', index, 'depends', at], code, message });
      if (!places.has(step))
        refuse('unknown_step', `there is no step ${quote(step)}; ${suggest(step, [...places.keys()])}`);
      else if (trail.includes(step))
        refuse('cycle', `makes a cycle: ${[...trail.slice(trail.indexOf(step)), step].join(' → ')}`);
      else own |= visit(step) | bitOf(step);
    });
    trail.pop();
    ancestors.set(name, own);
    return own;
  };
  for (const name of places.keys()) visit(name);
  const follows = (step: string, other: string) => (ancestors.get(step)! & bitOf(other)) !== 0n;
  return { names: [...ancestors.keys()], follows, findings };
}
