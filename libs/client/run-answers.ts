/** The shapes that the routes of workflows, runs and models answer with. Instants are ISO 8601 text in UTC. */
import type { Json, JsonObject } from '#expression/json';
import type { Fault } from './answers.js';

/** A run is `suspended` while only a person can move it on. */
export type RunStatus = 'running' | 'suspended' | 'succeeded' | 'failed' | 'cancelled';
export type StepStatus = 'pending' | 'running' | 'succeeded' | 'failed' | 'skipped' | 'uncertain';
export type SkipReason = 'guarded' | 'dependency';

/** `guard`: for another run that has the same guard. `workflow`: for a nested run that is suspended. */
export type WaitReason = 'approval' | 'guard' | 'workflow';

export interface StartedRun {
  id: string;
}

export interface RunSummary {
  id: string;
  workflow: string;
  status: RunStatus;
  /** Who it runs as. */
  principal: string;
  /** The run whose step started it. */
  parent: string | null;
  started_at: string;
  finished_at: string | null;
}

/** A step, or one iteration of it. */
export interface StepEntry {
  name: string;
  /** From 0. Null for a step without `forEach`, and for one that has no iterations or has yet to be expanded. */
  index: number | null;
  status: StepStatus;
  /** Why it was skipped, or what it waits for. */
  reason: SkipReason | WaitReason | 'retry' | null;
  error: Fault | null;
  attempts: number;
  /** The element of a `forEach`. */
  item?: Json;
  /** Left out unless the step has succeeded, and when outputs were not asked for. */
  output?: Json;
  /** Of an approval. */
  prompt?: string;
  /** The nested run that it started, or the run whose guard it waits for. */
  run?: string;
}

export interface Run extends RunSummary {
  inputs: JsonObject;
  /** The workflow's document as it was when the run started. */
  definition: JsonObject;
  /** In the order of the document, with one entry for each iteration. */
  steps: StepEntry[];
  /** The `seq` of the last event that this answer covers. */
  seq: number;
}

/** Names an iteration, or with a null index the step itself. */
export interface StepPlace {
  step: string;
  index: number | null;
}

/** What happened in a run. Any step's event ends a suspension. A `forEach` step ends with its last iteration, and has no event of its own for that. */
export type RunFact =
  | { type: 'run_started'; inputs: JsonObject; principal: string; ancestors: string[]; traceparent?: string }
  | { type: 'run_suspended' }
  | { type: 'run_resumed'; from: string | null; principal: string }
  | { type: 'run_cancelled'; principal: string }
  | { type: 'run_succeeded' }
  | { type: 'run_failed' }
  | { type: 'step_expanded'; step: string; items: Json[] }
  | (StepPlace & { type: 'step_started'; once?: true; run?: string; until?: string })
  | (StepPlace & { type: 'step_waiting'; reason: WaitReason | null; prompt?: string; run?: string })
  | (StepPlace & { type: 'step_retrying'; error: Fault | null; attempts: number; until: string })
  | (StepPlace & { type: 'step_resolved'; outcome: 'succeeded' | 'failed'; output: Json; principal: string })
  | (StepPlace & { type: 'step_skipped'; reason: SkipReason })
  | (StepPlace & { type: 'step_succeeded'; output: Json })
  | (StepPlace & { type: 'step_failed'; error: Fault })
  | (StepPlace & { type: 'step_uncertain'; error: Fault });

/** `seq` counts from 1, and is the `after` that reads on from this event. */
export type RunEvent = RunFact & { seq: number; at: string };

/** What a run would do with a step now. */
export interface PlannedStep {
  name: string;
  index: number | null;
  /** `unknown`: its guard or its list needs the output of a step that has yet to run. */
  plan: 'run' | 'guarded' | 'dependency' | 'unknown' | 'fail';
  error: Fault | null;
}

export interface DryRun {
  steps: PlannedStep[];
}

/** One version of a model's data. Expressions see the same shape. */
export interface DataRecord {
  id: string;
  name: string;
  version: number;
  attributes: Json;
  createdAt: string;
  /** The run and the step that wrote it; null for a write by `transform.call`. */
  run: string | null;
  step: string | null;
}
