import type { Json, Run, StepEntry } from 'pawl/client';
import { byStep, stateOf, type StepState, tally } from '#client/runs';

/** A step as the server has checked it. */
interface StepDefinition {
  name: string;
  task: { modelName?: string; method?: string; workflow?: string; approval?: unknown };
  depends?: (string | { step: string; on?: string })[];
  guard?: string | boolean;
  forEach?: { item: string; in: Json };
  allowFailure?: boolean;
}

/** What needs a person comes first. A step takes the first that any of its iterations has. */
export const STEP_STATES: StepState[] = [
  'uncertain',
  'approval',
  'running',
  'retrying',
  'waiting',
  'failed',
  'pending',
  'succeeded',
  'guarded',
  'skipped',
];

export interface Step extends StepDefinition {
  state: StepState;
  /** One for each iteration, or else one for the step. */
  entries: StepEntry[];
  /** Only the states that occur, in the order of `STEP_STATES`. */
  counts: [StepState, number][];
  hasIterations: boolean;
  needs: { step: string; on: string }[];
}

export const labelOf = (state: StepState) => (state === 'approval' ? 'needs approval' : state);

export function stepsOf(run: Run): Step[] {
  const definitions = run.definition.steps as unknown as StepDefinition[];
  const entriesOf = new Map(byStep(run.steps).map((entries) => [entries[0].name, entries]));
  return definitions.map((definition) => {
    const entries = entriesOf.get(definition.name)!;
    const counts = tally(entries.map(stateOf), STEP_STATES);
    const needs = (definition.depends ?? []).map((need) =>
      typeof need === 'string' ? { step: need, on: 'succeeded' } : { on: 'succeeded', ...need },
    );
    return {
      ...definition,
      entries,
      counts,
      needs,
      state: counts[0]![0],
      hasIterations: entries[0].index !== null,
    };
  });
}

export function taskOf({ task }: StepDefinition): string {
  return task.modelName
    ? `${task.modelName}.${task.method}`
    : task.workflow
      ? `workflow ${task.workflow}`
      : 'approval';
}

/** A guard as it reads without its wrapper. */
export const guardOf = ({ guard }: StepDefinition) =>
  guard === undefined
    ? undefined
    : String(guard)
        .trim()
        .replace(/^\$\{\{\s*((?:(?!\}\}).)*?)\s*\}\}$/s, '$1');

/** A step, and all that a resume from it does again. */
export function withDependents(steps: Step[], from: string): string[] {
  const found = new Set([from]);
  for (const name of found) {
    for (const step of steps) if (step.needs.some((need) => need.step === name)) found.add(step.name);
  }
  return [...found];
}
