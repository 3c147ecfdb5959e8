import { mkdtemp, rm } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { Client } from '#client/client';
import type { DevEnv } from '#local/dev-env';
import { startSystem, type System } from '#local/system';
import { Narrator } from '../demo/narrator.js';
import { type DemoResult, tellStory } from '../demo/story.js';
import { Failure } from '../failure.js';
import { interruption } from '../interruption.js';
import { count, counted, duration } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { note, printJson } from '../terminal/output.js';
import { paint } from '../terminal/paint.js';
import { during } from '../terminal/progress.js';
import { fields, indented } from '../terminal/table.js';

const REMARKS_KEPT = 20;

export async function demo({ orders, json }: { orders: number; json: boolean }): Promise<void> {
  const narrator = new Narrator(json);
  const signal = interruption();
  const dir = await mkdtemp(join(tmpdir(), 'pawl-demo-'));
  // The logs go with the folder, so what the services complained of is kept for a failure's report.
  const remarks: string[] = [];
  let system: System | undefined;
  let result: DemoResult;
  try {
    narrator.say(`${paint.bold('Pawl demo')} ${paint.dim('· runs in a temporary folder, which it removes')}`);
    narrator.step('Start Postgres, NATS and the four services', 'pawl dev');
    const started = performance.now();
    system = await during('Starting', (progress) => {
      const report = (line: string, level?: string) => (level ? remarks.push(line) : progress.update(line));
      return startSystem({ dir, port: 0, workers: 1, report, signal });
    });
    narrator.done(`Ready in ${duration(performance.now() - started)}, at ${system.env.api_url}.`);
    result = await run(system.env, narrator, signal, orders);
  } catch (error) {
    if (signal.aborted) throw new Failure('interrupted', 'Interrupted. Everything is stopped and removed.');
    for (const remark of remarks.slice(-REMARKS_KEPT)) note(paint.dim(inert(remark)));
    throw error;
  } finally {
    await during('Stopping', async () => system?.stop());
    await rm(dir, { recursive: true, force: true });
  }

  if (json) printJson(result);
  narrator.say('', ...closingWords(result));
}

async function run(
  env: DevEnv,
  narrator: Narrator,
  signal: AbortSignal,
  orders: number,
): Promise<DemoResult> {
  const client = new Client({ url: env.api_url, token: env.token });
  const database = new pg.Client({ connectionString: env.database_url });
  // A lost connection also fails the next query, which is where it is reported.
  database.on('error', () => undefined);
  await database.connect();
  try {
    return await tellStory({ client, database, databaseUrl: env.database_url, narrator, signal }, orders);
  } finally {
    await database.end();
  }
}

function closingWords({ orders_per_second: rate }: DemoResult): string[] {
  return [
    `${paint.bold(paint.green(`${count(rate)} orders/s`))} from first append to last row, with everything on ${counted(availableParallelism(), 'core')}.`,
    '',
    paint.bold('Next'),
    ...indented(
      fields([
        ['Run a system of your own', paint.cyan('pawl dev')],
        ['Repeat these steps by hand', paint.cyan('examples/README.md')],
        ['See every command', paint.cyan('pawl --help')],
      ]),
      '   ',
    ),
  ];
}
