import { randomUUID } from 'node:crypto';
import type { Client } from '#client/client';
import { repeatable } from '../control.js';
import { withHints } from '../failure.js';
import { follow } from '../runs/follow.js';
import { runId } from '../runs/run-id.js';
import { type InputOptions, runInputs } from '../runs/run-inputs.js';
import { connect } from '../server.js';
import { inert } from '../terminal/inert.js';
import { note, print, printJson } from '../terminal/output.js';
import { during } from '../terminal/progress.js';
import { dryRunView } from '../views/dry-run.js';
import { followCommand } from '../views/run.js';

interface FollowOptions {
  detach: boolean;
  json: boolean;
}

export interface RunOptions extends FollowOptions, InputOptions {
  dryRun: boolean;
  requestId?: string;
}

export interface ResumeOptions extends FollowOptions {
  from?: string;
}

export async function run(workflow: string, options: RunOptions): Promise<void> {
  const client = connect();
  const { requestId = randomUUID(), json } = options;
  const inputs = await runInputs(client, workflow, options);
  const hints = { invalid_inputs: `\`pawl get workflow ${workflow}\` shows the inputs that it takes.` };
  if (options.dryRun) {
    const plan = await during('Evaluating the guards', () =>
      withHints(hints, client.dryRun(workflow, inputs)),
    );
    if (plan.steps.some((step) => step.plan === 'fail')) process.exitCode = 1;
    return json ? printJson(plan) : print(dryRunView(plan).join('\n'));
  }
  const started = await during('Starting', () =>
    withHints(hints, repeatable(requestId, client.startRun(workflow, inputs, requestId))),
  );
  await goOn(client, started, `Run ${started.id} of ${workflow}`, options);
}

export async function resume(given: string, options: ResumeOptions): Promise<void> {
  const client = connect();
  const id = await runId(client, given);
  const hints = { not_resumable: `\`pawl workflow show ${id}\` says where it stands.` };
  const resumed = await during('Resuming', () => withHints(hints, client.resumeRun(id, options.from)));
  await goOn(client, resumed, `Resumed run ${id} of ${resumed.workflow}`, options);
}

async function goOn(
  client: Client,
  answer: { id: string },
  heading: string,
  { detach, json }: FollowOptions,
) {
  if (!detach) {
    (json ? note : print)(inert(heading));
    return follow(client, answer.id, json);
  }
  if (json) return printJson(answer);
  print(inert(answer.id));
  note(`To follow it: ${followCommand(answer.id)}`);
}
