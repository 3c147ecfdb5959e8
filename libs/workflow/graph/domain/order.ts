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

/**
 * For each step, all that it depends on, directly or not. The steps come so that each follows those. With a
 * finding the result is of no use.
 */
export function orderSteps(steps: readonly StepDocument[]): {
  ancestors: Map<string, Set<string>>;
  findings: Finding[];
} {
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
  const ancestors = new Map<string, Set<string>>();
  const trail: string[] = [];
  const visit = (name: string): Set<string> => {
    if (ancestors.has(name)) return ancestors.get(name)!;
    const index = places.get(name)!;
    const own = new Set<string>();
    trail.push(name);
    dependenciesOf(steps[index]!).forEach(({ step }, at) => {
      const refuse = (code: string, message: string) =>
        findings.push({ path: ['steps', index, 'depends', at], code, message });
      if (!places.has(step))
        refuse('unknown_step', `there is no step ${quote(step)}; ${suggest(step, [...places.keys()])}`);
      else if (trail.includes(step))
        refuse('cycle', `makes a cycle: ${[...trail.slice(trail.indexOf(step)), step].join(' → ')}`);
      else if (!own.has(step)) for (const each of [...visit(step), step]) own.add(each);
    });
    trail.pop();
    ancestors.set(name, own);
    return own;
  };
  for (const name of places.keys()) visit(name);
  return { ancestors, findings };
}
