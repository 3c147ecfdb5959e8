import type { Run } from '#client/run-answers';
import { byStep } from '#client/runs';
import type { Decision } from '../runs/decisions.js';
import { awaitsApproval, isOpen } from '../runs/steps.js';
import { decisionsView } from './run.js';
import { labelOf, stepView } from './steps.js';

/** Turns successive readings of a run into lines: each step when it ends, and each approval when it is asked for. */
export class Commentary {
  readonly #steps = new Map<string, string>();
  readonly #asked = new Set<string>();

  next(run: Run, decisions: Decision[]): string[] {
    const lines: string[] = [];
    for (const step of byStep(run.steps)) {
      if (step.some(isOpen) && run.status !== 'cancelled') continue;
      const text = stepView(step).join('\n');
      if (this.#steps.get(step[0].name) !== text) lines.push(text);
      this.#steps.set(step[0].name, text);
    }
    const keyOf = (decision: Decision) => `${decision.run} ${labelOf(decision.entry)}`;
    const fresh = decisions.filter(
      (decision) => awaitsApproval(decision.entry) && !this.#asked.has(keyOf(decision)),
    );
    for (const decision of fresh) this.#asked.add(keyOf(decision));
    return [...lines, ...decisionsView(fresh)];
  }
}
