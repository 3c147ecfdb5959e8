import type { Fault } from '#client/answers';
import type { RunStatus, StepEntry, StepStatus } from '#client/run-answers';
import type { Json, JsonObject } from '#expression/json';
import type { Graph } from '../../graph/domain/graph.js';

export const RUNS_ROLE = 'runs';

/** What a run's events may take in all. A worker holds them in memory. */
export const RUN_BYTES = 64 * 1024 * 1024;

/** A step without `forEach`, or one iteration: what is attempted, and settled, as one. */
export interface Unit {
  status: StepStatus;
  reason: StepEntry['reason'];
  error: Fault | null;
  attempts: number;
  output: Json;
  /** While it runs: whether it may not be repeated. */
  once: boolean;
  /** Whether its retry is one that the destination asked for, as with a 429, and so no attempt. */
  isHeldBack: boolean;
  /** The nested run, or the run that holds its guard. */
  run: string | null;
  prompt: string | null;
  /** When it began to run or to wait, and when it retries or times out. */
  since: number;
  until: number | null;
  /** What a person has said of it, until a worker has settled it so. */
  resolution: { outcome: 'succeeded' | 'failed'; output: Json; principal: string } | null;
}

export interface StepState {
  /** For a `forEach`, it sums up the iterations. */
  whole: Unit;
  /** Null unless it has been expanded. */
  items: Json[] | null;
  iterations: Unit[];
  open: number;
  /** How often `resume --from` has started it over. */
  resets: number;
}

/** The fold of a run's events. */
export interface RunState {
  id: string;
  graph: Graph;
  status: RunStatus;
  seq: number;
  inputs: JsonObject;
  principal: string;
  /** The runs that it is nested in, outermost first. */
  ancestors: string[];
  traceparent?: string;
  startedAt: string;
  finishedAt: string | null;
  steps: Map<string, StepState>;
}

export function newUnit(): Unit {
  return {
    status: 'pending',
    reason: null,
    error: null,
    attempts: 0,
    output: null,
    once: false,
    isHeldBack: false,
    run: null,
    prompt: null,
    since: 0,
    until: null,
    resolution: null,
  };
}

export function newStep(resets = 0): StepState {
  return { whole: newUnit(), items: null, iterations: [], open: 0, resets };
}

export function initialRun(id: string, graph: Graph): RunState {
  const steps = new Map([...graph.steps.keys()].map((name) => [name, newStep()]));
  return {
    id,
    graph,
    status: 'running',
    seq: 0,
    inputs: {},
    principal: '',
    ancestors: [],
    startedAt: '',
    finishedAt: null,
    steps,
  };
}

export function parentOf({ ancestors }: Pick<RunState, 'ancestors'>): string | null {
  return ancestors.at(-1) ?? null;
}

export function unitOf({ steps }: RunState, step: string, index: number | null): Unit {
  const state = steps.get(step)!;
  return index === null ? state.whole : state.iterations[index]!;
}

export function isSettled({ status }: Unit): boolean {
  return status === 'succeeded' || status === 'failed' || status === 'skipped';
}

export function isFinished(status: RunStatus): boolean {
  return status !== 'running' && status !== 'suspended';
}

/** Whether a method had been sent for it, and has not been heard of since. */
export function isInFlight({ status, reason, run }: Unit): boolean {
  return status === 'running' && reason === null && run === null;
}

export function awaitsPerson({ status, reason, resolution }: Unit): boolean {
  return (
    !resolution &&
    (status === 'uncertain' || (status === 'running' && (reason === 'approval' || reason === 'workflow')))
  );
}
