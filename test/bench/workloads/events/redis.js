import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { cacheDir, installInCache } from '../../../../dist/libs/local/cache.js';
import { createCondaEnvironment, findConda } from '../../../../dist/libs/local/conda.js';
import { onPath } from '../../../../dist/libs/local/on-path.js';
import { runProgram } from '../../../../dist/libs/local/run-program.js';
import { tether } from '../../../../dist/libs/local/tether.js';
import { until } from '../../harness/loops.js';

const NAME = 'redis-server';
/** What BullMQ's guide to production advises. Snapshots would only take time from the work. */
const SETTINGS = { appendonly: 'yes', appendfsync: 'everysec', 'maxmemory-policy': 'noeviction', save: '' };

export function redisUnavailable() {
  if (onPath(NAME).length > 0 || findConda()) return undefined;
  return `install ${NAME} (Debian has a package of that name), or micromamba, which fetches it from conda-forge`;
}

/** An empty server that listens only on the Unix socket `path`, which is faster than TCP. */
export async function startRedis(rig) {
  const dir = await mkdtemp(join(rig.dir, 'redis-'));
  const path = join(dir, 'socket');
  const settings = Object.entries({ ...SETTINGS, dir, port: '0', unixsocket: path });
  const server = spawn(
    await redisProgram(),
    settings.flatMap(([name, value]) => [`--${name}`, value]),
    { stdio: ['ignore', 'pipe', 2] },
  );
  const ended = once(server, 'exit');
  const untie = tether(['kill', String(server.pid)]);
  let log = '';
  server.stdout.on('data', (text) => (log += text));
  await until(rig, 'Redis to listen', () => {
    if (server.exitCode !== null) throw new Error(`Redis did not start:\n${log}`);
    return /ready to accept/i.test(log);
  });
  return {
    path,
    async stop() {
      server.kill('SIGKILL');
      await ended;
      untie();
    },
  };
}

async function redisProgram() {
  const inspect = async (dir) => {
    const program = join(dir, 'conda/bin', NAME);
    await runProgram(program, ['--version']);
    return program;
  };
  const install = (dir) => createCondaEnvironment(findConda(), join(dir, 'conda'), [NAME]);
  return onPath(NAME)[0] ?? installInCache({ link: join(cacheDir(), NAME), inspect, install }, console.error);
}
