// Times each list of the API and each command of the CLI, on a small system and on a large one.
import { ok, strictEqual } from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Client } from '../../../dist/libs/client/client.js';
import { CLI } from '../growth/start-up.js';
import { timeRequests } from '../harness/loops.js';
import { choose } from '../harness/options.js';
import { withRig } from '../harness/rig.js';
import { median } from '../harness/statistics.js';
import { figure, memoryFigures } from '../harness/verdicts.js';
import { commandsOf } from './cli.js';
import { fill, LARGE, SMALL } from './fill.js';
import { listsOf } from './lists.js';

const SYSTEMS = [
  { name: 'small', sizes: SMALL },
  { name: 'large', sizes: LARGE },
];
const TIMES = { list: 11, command: 3 };

export async function runSuite(options) {
  const results = { requests: [], figures: [] };
  for (const { name, sizes } of choose(SYSTEMS, options.workloads)) {
    console.error(`A ${name} system`);
    const time = async (title, measure) => {
      try {
        const ms = await measure();
        console.error(`  ${ms.toFixed(1).padStart(9)} ms  ${title}`);
        const row = results.requests.find((each) => each.title === title);
        if (row) row[name] = ms;
        else results.requests.push({ title, [name]: ms });
      } catch (error) {
        options.signal.throwIfAborted();
        console.error(title, error);
        results.figures.push({ ...figure(title), met: false, error: error.message.split('\n')[0] });
      }
    };
    await withRig(options, async (rig) => {
      await timeAll(rig, sizes, time);
      results.machine = rig.machine;
      results.figures.push(
        ...memoryFigures(rig.peakMemory()).map((each) => ({ ...each, what: `${name}: ${each.what}` })),
      );
    });
  }
  return results;
}

async function timeAll(rig, sizes, time) {
  const { client: operator, env, dir, signal } = rig;
  const tokens = { operator: env.token, team: (await operator.createPrincipal('team')).token };
  const team = new Client({ url: env.api_url, token: tokens.team });
  await fill(rig, team, sizes);
  await rig.settle();

  for (const [title, request, holds] of await listsOf({ operator, team, sizes })) {
    const send = async () => ok(holds(await request()), 'The answer is wrong.');
    await time(`API: ${String(title)}`, async () => (await timeRequests(send, TIMES.list)).p50);
  }

  const { rows, values } = await commandsOf({ team, sizes, dir, signal });
  for (const [words, expected, { before, after, once: isOnce, as = 'team', ...more } = {}] of rows) {
    await time(`\`pawl ${words}\``, async () => {
      const spent = [];
      while (spent.length < (isOnce ? 1 : TIMES.command)) {
        await before?.();
        const args = words.split(' ').flatMap((word) => (word[0] === '$' ? values[word.slice(1)] : word));
        spent.push(await runCli(rig, tokens[as], args, expected, more));
        await after?.();
      }
      return median(spent);
    });
  }
}

/** Gives the ms from its start to its exit. */
async function runCli({ env, dir, signal }, token, args, expected, { stdin, exit = 0 }) {
  await using input = stdin ? await open(join(dir, stdin)) : undefined;
  const startedAt = performance.now();
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd: dir,
    env: { PAWL_URL: env.api_url, PAWL_TOKEN: token },
    stdio: [input?.fd ?? 'ignore', 'pipe', 'pipe'],
    timeout: 600_000,
    signal,
  });
  const [output, errors, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  const ms = performance.now() - startedAt;
  strictEqual(code, exit, `It exited with ${code}: ${errors.slice(-500)}`);
  const isRight = typeof expected === 'string' ? output.includes(expected) : expected(output);
  ok(isRight, `Its output is wrong: ${output.slice(0, 500)}`);
  return ms;
}
