import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '#client/client';
import { Problem } from '#client/problem';
import type { Run } from '#client/run-answers';
import { Failure } from '../failure.js';
import { interruption } from '../interruption.js';
import { print, printJson } from '../terminal/output.js';
import { during, type Progress } from '../terminal/progress.js';
import { Commentary } from '../views/run-commentary.js';
import { activityOf, followCommand, outcomeView } from '../views/run.js';
import { type Decision, decisionsOf } from './decisions.js';

const SHORTEST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;
/** A large run takes long to read. Pausing this many times as long leaves the server to the run itself. */
const PAUSE_PER_READ = 5;
const LONGEST_OUTAGE_MS = 300_000;

interface Reading {
  run: Run;
  decisions: Decision[];
}

/** Shows a run as it goes, and makes the command exit by its result. The run does not depend on this. */
export async function follow(client: Client, id: string, json: boolean): Promise<void> {
  const details = { run: id, hint: `To follow it again: ${followCommand(id)}` };
  const stop = interruption();
  const commentary = new Commentary();

  const { run, decisions } = await during('Following', (progress) => {
    const interrupted = once(stop, 'abort').then(() => {
      throw new Failure('interrupted', 'Stopped following. The run goes on.', details);
    });
    const followed = readUntilEnd(client, id, progress, (reading) => {
      const lines = commentary.next(reading.run, reading.decisions);
      if (lines.length === 0) return;
      progress.clear();
      if (!json) print(lines.join('\n'));
    }).catch((error: unknown) => {
      throw error instanceof Problem && error.status >= 500
        ? new Failure(error.code, error.message, details)
        : error;
    });
    return Promise.race([followed, interrupted]);
  });

  if (json) printJson(await client.run(id));
  else print('', outcomeView(run, decisions).join('\n'));
  if (run.status !== 'succeeded') process.exitCode = 1;
}

async function readUntilEnd(
  client: Client,
  id: string,
  progress: Progress,
  show: (reading: Reading) => void,
): Promise<Reading> {
  let seq: number | undefined;
  let [changedAt, answeredAt] = [performance.now(), performance.now()];
  let activity: Parameters<Progress['update']> = [''];
  let dependsOnOthers = false;
  for (;;) {
    const askedAt = performance.now();
    try {
      // A suspended run has no event when a nested one comes to need something else.
      if (seq === undefined || dependsOnOthers || (await hasEventsAfter(client, id, seq))) {
        const run = await client.run(id, { outputs: false });
        const reading = { run, decisions: await decisionsOf(client, run) };
        show(reading);
        if (hasEnded(reading)) return reading;
        if (run.seq !== seq) changedAt = askedAt;
        seq = run.seq;
        dependsOnOthers = run.steps.some(({ reason }) => reason === 'workflow');
        activity = activityOf(run);
      }
      answeredAt = performance.now();
      progress.update(...activity);
    } catch (error) {
      if (!(error instanceof Problem && error.status >= 500) || askedAt - answeredAt > LONGEST_OUTAGE_MS)
        throw error;
      progress.update('waiting for the server to come back');
    }
    const now = performance.now();
    const forQuiet = Math.min(LONGEST_PAUSE_MS, (now - changedAt) / 10);
    const forSize = answeredAt < askedAt ? 0 : (now - askedAt) * PAUSE_PER_READ;
    await delay(Math.max(SHORTEST_PAUSE_MS, forQuiet, forSize));
  }
}

async function hasEventsAfter(client: Client, id: string, seq: number): Promise<boolean> {
  return (await client.runEvents(id, { after: String(seq), limit: 1 })).items.length > 0;
}

/** An approval is part of the plan, so it is waited for. Nobody expects an uncertain step, so a script must hear of it. */
function hasEnded({ run: { status }, decisions }: Reading): boolean {
  if (status === 'suspended') return decisions.some(({ entry }) => entry.status === 'uncertain');
  return status !== 'running';
}
