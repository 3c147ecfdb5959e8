import type { Run, RunSummary, StepEntry } from '#client/run-answers';
import { type Json, type JsonObject, setMember } from '#expression/json';
import { failedStep } from './progress.js';
import { parentOf, type RunState, type Unit } from './run.js';

export function summaryOf(run: RunState): RunSummary {
  const { id, graph, status, principal, startedAt, finishedAt } = run;
  return {
    id,
    workflow: graph.document.name,
    status,
    principal,
    parent: parentOf(run),
    started_at: startedAt,
    finished_at: finishedAt,
  };
}

export function viewOf(run: RunState, withOutputs: boolean): Run {
  const { document } = run.graph;
  const steps = document.steps.flatMap(({ name }) => {
    const { whole, items, iterations } = run.steps.get(name)!;
    const entry = (
      { status, reason, error, attempts, output, prompt, run: other }: Unit,
      index: number | null,
    ): StepEntry => ({
      name,
      index,
      status,
      reason,
      error,
      attempts,
      item: index === null ? undefined : items![index],
      output: withOutputs && status === 'succeeded' ? output : undefined,
      prompt: prompt ?? undefined,
      run: other ?? undefined,
    });
    return iterations.length > 0 ? iterations.map(entry) : entry(whole, null);
  });
  return { ...summaryOf(run), inputs: run.inputs, definition: document, steps, seq: run.seq };
}

/** By step. */
export function outputsOf(
  { steps }: RunState,
  pick: (whole: Unit) => Json = ({ output }) => output,
): JsonObject {
  const outputs: JsonObject = {};
  for (const [name, { whole }] of steps) setMember(outputs, name, pick(whole));
  return outputs;
}

/** The first failure that fails the run. */
export function errorOf(run: RunState): { step: string; code: string; message: string } | null {
  const step = failedStep(run);
  return step === undefined ? null : { step, ...run.steps.get(step)!.whole.error! };
}
