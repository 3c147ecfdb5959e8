import type { DryRun, PlannedStep } from '#client/run-answers';
import { byStep } from '#client/runs';
import { paint } from '../terminal/paint.js';
import { paragraphs } from '../terminal/table.js';
import { stepFailuresView } from './step-failures.js';
import { markedView } from './steps.js';

const MARKS = {
  'would fail': paint.red('✗'),
  'would run': paint.green('+'),
  'not known yet': paint.yellow('?'),
  guarded: '–',
  dependency: '–',
};

const WORDS: Record<PlannedStep['plan'], keyof typeof MARKS> = {
  fail: 'would fail',
  run: 'would run',
  unknown: 'not known yet',
  guarded: 'guarded',
  dependency: 'dependency',
};

export function dryRunView({ steps }: DryRun): string[] {
  return paragraphs([
    byStep(steps).flatMap((step) => markedView(step, MARKS, ({ plan }) => WORDS[plan])),
    stepFailuresView(steps),
    ['This was a dry run: no step was executed.'],
  ]);
}
