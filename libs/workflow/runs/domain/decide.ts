import { Problem } from '#client/problem';
import type { RunFact } from '#client/run-answers';
import { quote, suggest } from '#documents/domain/wording';
import type { Json } from '#expression/json';
import { outputFault } from '#models/domain/call';
import { isFinished, type RunState, type StepState, type Unit, unitOf } from './run.js';

export type RunCommand = { principal: string } & (
  | { command: 'resume'; from: string | null }
  | { command: 'cancel' }
  | { command: 'resolve'; step: string; index: number | null; outcome: 'succeeded' | 'failed'; output: Json }
);

/** The events that a person's command causes; none if it has had its effect already. Throws a `Problem` to refuse it. */
export function decide(run: RunState, command: RunCommand): RunFact[] {
  const { principal } = command;
  const { status } = run;
  switch (command.command) {
    case 'cancel':
      if (status === 'cancelled') return [];
      if (isFinished(status)) throw new Problem(409, 'run_finished', `The run has ${status} already.`);
      return [{ type: 'run_cancelled', principal }];
    case 'resume': {
      const { from } = command;
      if (from !== null) stepOf(run, from);
      if (status === 'failed' || (status === 'succeeded' && from !== null))
        return [{ type: 'run_resumed', from, principal }];
      throw new Problem(409, 'not_resumable', `The run ${NOT_RESUMABLE[status]}`);
    }
    case 'resolve': {
      const { step, outcome, output } = command;
      const fault = outputFault(output);
      if (fault) throw new Problem(413, fault.code, fault.message);
      const index = indexOf(stepOf(run, step), command);
      const unit = unitOf(run, step, index);
      if (unit.resolution?.outcome === outcome) return [];
      if (isResolvable(unit) && !isFinished(status))
        return [{ type: 'step_resolved', step, index, outcome, output, principal }];
      const state = isFinished(status)
        ? `the run is ${status}`
        : `it is ${unit.resolution?.outcome ?? unit.status}`;
      throw new Problem(
        409,
        'not_resolvable',
        `Only a waiting approval or an uncertain step can be resolved, and ${state}.`,
      );
    }
  }
}

const NOT_RESUMABLE = {
  running: 'is still running.',
  suspended: 'is suspended. Resolve the step that it waits for, and it goes on.',
  succeeded: 'has succeeded. To do a part again, name the step to resume from.',
  cancelled: 'was cancelled. Start another; its guards skip what is done.',
};

function isResolvable({ status, reason, resolution }: Unit): boolean {
  return !resolution && (status === 'uncertain' || reason === 'approval');
}

function stepOf({ steps }: RunState, name: string): StepState {
  const step = steps.get(name);
  if (step) return step;
  throw new Problem(
    404,
    'step_not_found',
    `The run has no step ${quote(name)}; ${suggest(name, [...steps.keys()])}`,
  );
}

function indexOf(
  { iterations }: StepState,
  { step, index }: { step: string; index: number | null },
): number | null {
  if (iterations.length === 0 && !index) return null;
  if (index !== null && index < iterations.length) return index;
  const advice =
    iterations.length > 0 ? `give an index from 0 to ${iterations.length - 1}` : 'leave out the index';
  throw new Problem(400, 'invalid_request', `For the step "${step}", ${advice}.`);
}
