import type { Run, RunStatus, RunSummary, StepEntry } from '#client/run-answers';
import { byStep } from '#client/runs';
import { stringifyJson } from '#expression/json';
import type { Decision } from '../runs/decisions.js';
import { isOpen } from '../runs/steps.js';
import { ago, clip, count, duration } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { paint } from '../terminal/paint.js';
import { facts, fields, indented, paragraphs, table } from '../terminal/table.js';
import { faultText } from './issues.js';
import { stepFailuresView } from './step-failures.js';
import { placeText, statesText, stepView, wordOf } from './steps.js';
import { yamlView } from './yaml.js';

const DECISIONS_SHOWN = 3;
const LONGEST_TEXT = 400;

const COLORS: Record<RunStatus, (text: string) => string> = {
  running: paint.cyan,
  suspended: paint.yellow,
  succeeded: paint.green,
  failed: paint.red,
  cancelled: paint.dim,
};

export const followCommand = (id: string) => `pawl workflow show ${inert(id)} --follow`;

export function runsView(runs: RunSummary[], now: number): string[] {
  return table<RunSummary>(
    [
      { title: 'run', text: ({ id }) => id },
      { title: 'workflow', text: ({ workflow }) => workflow, color: () => paint.bold },
      { title: 'status', text: ({ status }) => status, color: ({ status }) => COLORS[status] },
      { title: 'started', text: (run) => ago(run.started_at, now) },
      { title: 'took', align: 'right', text: (run) => tookOf(run) ?? '-' },
      { title: 'by', text: ({ principal }) => principal },
    ],
    runs,
  );
}

export function runView(run: Run, decisions: Decision[], now: number): string[] {
  const about = facts([
    ['run', run.id],
    ['workflow', run.workflow],
    ['started', `${run.started_at} (${ago(run.started_at, now)}) by ${run.principal}`],
    ['took', tookOf(run)],
    ['part of', run.parent],
    ['inputs', clip(stringifyJson(run.inputs), LONGEST_TEXT)],
  ]);
  return paragraphs([about, byStep(run.steps).flatMap(stepView), outcomeView(run, decisions)]);
}

/** A step or an iteration in full. */
export function entryView(entry: StepEntry): string[] {
  const { attempts, prompt = null, run = null, error, output } = entry;
  const about = facts([
    ['attempts', attempts > 1 ? count(attempts) : null],
    ['prompt', prompt],
    ['run', run],
  ]);
  return [
    `${paint.bold(placeText(entry))}  ${wordOf(entry)}`,
    ...indented([
      ...about,
      ...(error ? [faultText(error)] : []),
      ...(output === undefined ? [] : yamlView(output)),
    ]),
  ];
}

/** The verdict and what to do come last, where they stay in sight. */
export function outcomeView(run: Run, decisions: Decision[]): string[] {
  const { id, status, steps } = run;
  const verdict = status === 'succeeded' || status === 'failed' ? status : `is ${status}`;
  const next: Partial<Record<RunStatus, string>> = {
    failed: `Once the cause is fixed, run what is left: pawl workflow resume ${inert(id)}`,
    running: `To follow it: ${followCommand(id)}`,
    suspended: `To follow it afterwards: ${followCommand(id)}`,
  };
  return paragraphs([
    stepFailuresView(steps.filter((entry) => entry.status !== 'succeeded' && entry.status !== 'skipped')),
    decisionsView(decisions),
    [`${COLORS[status](`The run ${verdict}`)}${steps.length > 0 ? `: ${statesText(steps)}` : ''}.`].concat(
      next[status] ?? [],
    ),
  ]);
}

export function decisionsView(decisions: Decision[]): string[] {
  const others = decisions.length - DECISIONS_SHOWN;
  const lines = decisions.slice(0, DECISIONS_SHOWN).flatMap(({ run, entry }) => {
    const index = entry.index === null ? '' : ` --index ${entry.index}`;
    const resolve = (outcome: string) =>
      inert(`pawl workflow resolve ${run} ${entry.name} ${outcome}${index}`);
    const [question, yes, no] =
      entry.status === 'uncertain'
        ? ['may or may not have taken effect.', 'If it did', 'If it did not']
        : [`asks: ${inert(clip(entry.prompt ?? '', LONGEST_TEXT))}`, 'To approve', 'To reject'];
    return [
      `${paint.yellow('?')} step ${placeText(entry)} ${question}`,
      ...indented(
        fields([
          [yes, resolve('succeeded')],
          [no, resolve('failed')],
        ]),
      ),
    ];
  });
  return others > 0 ? [...lines, paint.dim(`and ${count(others)} more`)] : lines;
}

/** What a run is busy with, and how far its `forEach` steps have come. */
export function activityOf({ steps }: Run): [detail: string, share?: number] {
  const busy = byStep(steps).filter(
    (step) => step.some(isOpen) && step.some(({ status, reason }) => status !== 'pending' || reason),
  );
  const iterations = busy.flat().filter(({ index }) => index !== null);
  const texts = busy.map((step) => {
    const [first] = step;
    if (first.index === null)
      return `${first.name} ${wordOf(first)}${first.error ? `: ${first.error.message}` : ''}`;
    const done = step.filter((entry) => !isOpen(entry));
    const notable = step.filter((entry) => !['succeeded', 'running', 'pending'].includes(wordOf(entry)));
    return `${first.name} ${count(done.length)}/${count(step.length)}${notable.length > 0 ? `, ${statesText(notable)}` : ''}`;
  });
  const share = iterations.filter((entry) => !isOpen(entry)).length / iterations.length;
  return [clip(texts.join('; '), LONGEST_TEXT), iterations.length > 0 ? share : undefined];
}

function tookOf({ started_at: started, finished_at: finished }: RunSummary): string | null {
  return finished === null ? null : duration(Date.parse(finished) - Date.parse(started));
}
