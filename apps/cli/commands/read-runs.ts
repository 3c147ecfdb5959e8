import type { RunStatus } from '#client/run-answers';
import { byStep } from '#client/runs';
import { quote, suggest } from '#documents/domain/wording';
import { Failure } from '../failure.js';
import { type PagedOptions, printPaged } from '../paged.js';
import { decisionsOf } from '../runs/decisions.js';
import { follow } from '../runs/follow.js';
import { runId } from '../runs/run-id.js';
import { connect } from '../server.js';
import { inert } from '../terminal/inert.js';
import { print, printJson } from '../terminal/output.js';
import { during } from '../terminal/progress.js';
import { entryView, runsView, runView } from '../views/run.js';

export interface ShowOptions {
  step?: string;
  follow: boolean;
  json: boolean;
}

export interface ListOptions extends PagedOptions {
  status?: RunStatus;
}

export async function show(given: string, options: ShowOptions): Promise<void> {
  const client = connect();
  const { step, json } = options;
  const id = await runId(client, given);
  if (options.follow) return follow(client, id, json);
  const run = await during('Reading', () => client.run(id, { outputs: json || step !== undefined }));
  if (step === undefined)
    return json ? printJson(run) : print(runView(run, await decisionsOf(client, run), Date.now()).join('\n'));

  const steps = run.steps.filter(({ name }) => name === step);
  if (steps.length === 0) {
    const names = byStep(run.steps).map(([{ name }]) => name);
    throw new Failure('not_found', `The run has no step ${quote(step)}; ${suggest(step, names)}`);
  }
  if (json) printJson({ ...run, steps });
  else print(steps.flatMap(entryView).join('\n'));
}

export async function list(workflow: string | undefined, { status, ...options }: ListOptions): Promise<void> {
  const client = connect();
  const none = ['No', status, 'runs', workflow && `of ${workflow}`].filter(Boolean).join(' ');
  await printPaged(
    (paging) => client.runs(workflow, { ...paging, status }),
    options,
    (runs) => (runs.length > 0 ? runsView(runs, Date.now()) : [`${inert(none)}.`]),
  );
}
