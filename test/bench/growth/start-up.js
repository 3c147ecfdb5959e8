import { match } from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { runProgram } from '../../../dist/libs/local/run-program.js';
import { timeRequests } from '../harness/loops.js';
import { median } from '../harness/statistics.js';
import { figure } from '../harness/verdicts.js';

export const CLI = fileURLToPath(new URL('../../../dist/apps/cli/main.js', import.meta.url));

export const help = {
  name: 'help',
  title: '`pawl --help`',
  size: 11,
  async measure(_onSystem, times) {
    const { p50 } = await timeRequests(
      async () => match(await runProgram(process.execPath, [CLI, '--help']), /Usage/),
      times,
    );
    return [figure(`median of ${times}`, p50, ' ms', { most: 200 })];
  },
};

export const warmStart = {
  name: 'dev',
  title: 'A warm `pawl dev`',
  size: 3,
  async measure(_onSystem, times, { signal }) {
    const dir = await mkdtemp(join(tmpdir(), 'pawl-bench-'));
    try {
      const seconds = [];
      while (seconds.length <= times) seconds.push(await secondsUntilReady(dir, signal));
      // The first start makes the database.
      return [figure(`until ready, median of ${times}`, median(seconds.slice(1)), ' s', { most: 10 })];
    } finally {
      await rm(dir, { recursive: true, force: true });
    }
  },
};

async function secondsUntilReady(dir, signal) {
  signal.throwIfAborted();
  const started = performance.now();
  const dev = spawn(process.execPath, [CLI, 'dev', '--dir', dir, '--port', '0', '--json'], {
    stdio: ['ignore', 'pipe', 2],
  });
  const ended = once(dev, 'exit');
  try {
    const [output] = await Promise.race([once(dev.stdout, 'data'), ended]);
    match(String(output), /api_url/, '`pawl dev` did not start.');
    return (performance.now() - started) / 1000;
  } finally {
    dev.kill();
    await ended;
  }
}
