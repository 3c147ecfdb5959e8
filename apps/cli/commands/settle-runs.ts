import { setTimeout as delay } from 'node:timers/promises';
import type { Client, Resolution } from '#client/client';
import type { StepEntry } from '#client/run-answers';
import { type Json, parseJson } from '#expression/json';
import { Failure, USAGE } from '../failure.js';
import { runId } from '../runs/run-id.js';
import { needsPerson } from '../runs/steps.js';
import { connect } from '../server.js';
import { inert } from '../terminal/inert.js';
import { type OutputOptions, print, printJson } from '../terminal/output.js';
import { during } from '../terminal/progress.js';
import { followCommand } from '../views/run.js';
import { labelOf } from '../views/steps.js';

const PAUSE_MS = 100;
const LONGEST_WAIT_MS = 10_000;

export interface ResolveOptions extends OutputOptions {
  index?: number;
  output?: string;
}

export async function cancel(given: string, { json }: OutputOptions): Promise<void> {
  const client = connect();
  const id = await runId(client, given);
  const run = await during('Cancelling', () => client.cancelRun(id));
  if (json) printJson(run);
  else
    print(inert(`Cancelled run ${id} of ${run.workflow}. Calls that are under way may still take effect.`));
}

export async function resolve(
  given: string,
  name: string,
  outcome: Resolution['outcome'],
  { index, output, json }: ResolveOptions,
): Promise<void> {
  const resolution = { index, outcome, output: output === undefined ? undefined : outputOf(output) };
  const client = connect();
  const id = await runId(client, given);
  const place = { name, index: index ?? null };
  const run = await during('Resolving', async () => {
    const answer = await client.resolveStep(id, name, resolution);
    return (await onceTakenUp(client, id, place)) ?? answer;
  });
  if (json) printJson(run);
  else
    print(inert(`Resolved step ${labelOf(place)} as ${outcome}.`), `To follow the run: ${followCommand(id)}`);
}

/** A worker takes a resolution up a moment later. Until then the next command would find the step as it was. */
async function onceTakenUp(client: Client, id: string, { name, index }: Pick<StepEntry, 'name' | 'index'>) {
  for (
    const deadline = performance.now() + LONGEST_WAIT_MS;
    performance.now() < deadline;
    await delay(PAUSE_MS)
  ) {
    const {
      steps,
      inputs: _inputs,
      definition: _definition,
      seq: _seq,
      ...summary
    } = await client.run(id, { outputs: false });
    if (!steps.some((entry) => entry.name === name && entry.index === index && needsPerson(entry)))
      return summary;
  }
  return undefined;
}

function outputOf(text: string): Json {
  try {
    return parseJson(text);
  } catch {
    throw new Failure(USAGE, `--output takes JSON, such as '{"id":7}' or '"text"'.`);
  }
}
