import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '#client/client';
import type { Run } from '#client/run-answers';
import { Failure, isOutage } from '../failure.js';
import { interruption } from '../interruption.js';
import { print, printJson } from '../terminal/output.js';
import { during, type Progress } from '../terminal/progress.js';
import { Commentary } from '../views/run-commentary.js';
import { activityOf, followCommand, outcomeView } from '../views/run.js';
import { type Decision, decisionsOf } from './decisions.js';
import { RunCopy } from './run-copy.js';

const SHORTEST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;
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
      throw isOutage(error) ? new Failure(error.code, error.message, details) : error;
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
  const copy = new RunCopy(client, id);
  let seq = 0;
  let [changedAt, answeredAt] = [performance.now(), performance.now()];
  for (;;) {
    try {
      const run = await copy.current();
      const reading = { run, decisions: await decisionsOf(client, run) };
      show(reading);
      if (hasEnded(reading)) return reading;
      progress.update(...activityOf(run));
      answeredAt = performance.now();
      if (run.seq !== seq) [seq, changedAt] = [run.seq, answeredAt];
    } catch (error) {
      if (!isOutage(error) || performance.now() - answeredAt > LONGEST_OUTAGE_MS) throw error;
      progress.update('waiting for the server to come back');
    }
    // The longer nothing has happened, the less often it asks.
    await delay(Math.min(LONGEST_PAUSE_MS, SHORTEST_PAUSE_MS + (performance.now() - changedAt) / 10));
  }
}

/** An approval is part of the plan, so it is waited for. Nobody expects an uncertain step, so a script must hear of it. */
function hasEnded({ run: { status }, decisions }: Reading): boolean {
  if (status === 'suspended') return decisions.some(({ entry }) => entry.status === 'uncertain');
  return status !== 'running';
}
