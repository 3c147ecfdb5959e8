import { mkdtemp, rm } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { Client } from '#client/client';
import type { DevEnv } from '#local/dev-env';
import { startSystem, type System } from '#local/system';
import { liveOn } from '../demo/life/life.js';
import { Narrator } from '../demo/narrator.js';
import { type DemoResult, type Stage, tellStory } from '../demo/story.js';
import { Failure } from '../failure.js';
import { interruption } from '../interruption.js';
import { count, counted, duration } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { note, printJson } from '../terminal/output.js';
import { paint } from '../terminal/paint.js';
import { during } from '../terminal/progress.js';
import { fields, indented } from '../terminal/table.js';
import { signInLink } from '../views/dev.js';

const REMARKS_KEPT = 20;

export interface DemoOptions {
  orders: number;
  keep?: boolean;
  json: boolean;
}

export async function demo({ orders, keep, json }: DemoOptions): Promise<void> {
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
    const { env } = system;
    result = await onStage(env, narrator, signal, async (stage) => {
      const told = await tellStory(stage, orders);
      if (!keep) return told;
      narrator.step('Open the shop: more syncs, a timer, workflows, and some trouble');
      await liveOn(stage, orders, () =>
        json ? printJson({ ...told, console_url: signInLink(env) }) : narrator.say(...invitation(env, dir)),
      );
      return told;
    });
  } catch (error) {
    if (signal.aborted) throw new Failure('interrupted', 'Interrupted. Everything is stopped and removed.');
    for (const remark of remarks.slice(-REMARKS_KEPT)) note(paint.dim(inert(remark)));
    throw error;
  } finally {
    await during('Stopping', async () => system?.stop());
    await rm(dir, { recursive: true, force: true });
  }

  if (keep) return narrator.say('', 'Everything is stopped and removed.');
  if (json) printJson(result);
  narrator.say('', ...closingWords(result));
}

async function onStage(
  env: DevEnv,
  narrator: Narrator,
  signal: AbortSignal,
  play: (stage: Stage) => Promise<DemoResult>,
): Promise<DemoResult> {
  const client = new Client({ url: env.api_url, token: env.token });
  const database = new pg.Client({ connectionString: env.database_url });
  // A lost connection also fails the next query, which is where it is reported.
  database.on('error', () => undefined);
  await database.connect();
  try {
    return await play({ client, database, databaseUrl: env.database_url, narrator, signal });
  } finally {
    await database.end();
  }
}

/** The link holds the token of this throwaway system, which listens on loopback alone. */
function invitation(env: DevEnv, dir: string): string[] {
  return [
    '',
    `${paint.bold('The console is at')} ${paint.cyan(signInLink(env))}`,
    '',
    ...indented(
      fields([
        ['orders-to-shipments', 'has dead items: fix its map in the editor, and replay them'],
        ['express-order-texts', 'has an uncertain item for you to decide'],
        ['orders-to-warehouse', 'loses its destination every three minutes, and catches up'],
        ['month-end', 'has a failed run to resume, and one that waits for approval'],
      ]),
      '   ',
    ),
    '',
    paint.dim(
      `For the CLI, set PAWL_URL and PAWL_TOKEN from ${join(dir, 'env.json')}. Ctrl-C stops and removes everything.`,
    ),
  ];
}

function closingWords({ orders_per_second: rate }: DemoResult): string[] {
  return [
    `${paint.bold(paint.green(`${count(rate)} orders/s`))} from first append to last row, with everything on ${counted(availableParallelism(), 'core')}.`,
    '',
    paint.bold('Next'),
    ...indented(
      fields([
        ['Explore it in the console', paint.cyan('pawl demo --keep')],
        ['Run a system of your own', paint.cyan('pawl dev')],
        ['Repeat these steps by hand', paint.cyan('examples/README.md')],
        ['See every command', paint.cyan('pawl --help')],
      ]),
      '   ',
    ),
  ];
}
