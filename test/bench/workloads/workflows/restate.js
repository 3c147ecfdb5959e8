import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Pool } from 'undici';
import { packageFolder, versionOf } from '../../harness/install.js';
import { inFlight } from '../../harness/loops.js';

const SERVER = `@restatedev/restate-server-linux-${process.arch}`;
const HOST = fileURLToPath(new URL('restate-host.js', import.meta.url));
const SERVICE_PORT = 9080;
const LONGEST_START_MS = 60_000;

/**
 * The server tries to reach the internet even with telemetry off, so it gets a network with only loopback.
 * The process namespace ends it when the command that follows these arguments ends.
 */
const NAMESPACES = ['--user', '--map-root-user', '--net', '--pid', '--kill-child'];
const ISOLATED = [...NAMESPACES, 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

/** One node with its default storage. Runs are started over HTTP, through the server's Unix socket. */
export const restate = {
  name: 'restate',
  role: 'peer',
  uses: ['restate'],
  version: versionOf(SERVER),

  unavailable() {
    if (spawnSync('unshare', [...ISOLATED, 'true']).status !== 0)
      return 'it runs only in a loopback-only network namespace, which `unshare` and `ip` cannot make here';
    return versionOf(SERVER) ? undefined : `${SERVER} is not installed`;
  },

  describe: ({ shape, serial, writes }) => ({
    settings: candidates(shape, serial),
    durability: `syncs each step${writes ? ", and its record as the run's own state," : ''} to its log before any step that waits for it starts; concurrent steps share a sync`,
  }),

  async open({ signal }, { partitions, runs = 1, width }, job, numbers) {
    const { ingress, close } = await startServer(partitions, signal);
    const executeAs = (prefix) =>
      inFlight(runs, numbers, (n) => post(ingress, `/flow/${prefix}${n}/run`, { ...job, width, n }));
    // The other sides' processes stay warm between runs, and these are new.
    await executeAs('warm-up-').catch((error) => close().then(() => Promise.reject(error)));
    let outputs;
    return {
      async execute() {
        outputs = await executeAs('');
      },
      async results() {
        const records = await inFlight(runs, numbers, (n) => post(ingress, `/flow/${n}/records`, {}));
        return { outputs, records: Object.fromEntries(records.flat()) };
      },
      close,
    };
  },
};

function candidates(shape, serial) {
  if (serial) return [{ partitions: 1 }];
  if (shape === 'fan') return [100, 16, 250].map((width) => ({ partitions: 1, width }));
  return [
    { partitions: 1, runs: 256 },
    { partitions: 4, runs: 256 },
    { partitions: 1, runs: 64 },
  ];
}

async function startServer(partitions, signal) {
  const dir = await mkdtemp(join(tmpdir(), 'pawl-restate-'));
  const server = join(packageFolder(SERVER), 'bin/restate-server');
  const host = spawn(
    'unshare',
    [...ISOLATED, process.execPath, HOST, server, dir, SERVICE_PORT, partitions],
    {
      env: { ...process.env, RESTATE_LOGGING: 'ERROR' },
      stdio: ['pipe', 2, 2],
    },
  );
  const ended = once(host, 'exit');
  const [admin, ingress] = ['admin', 'ingress'].map(
    (name) => new Pool('http://localhost', { socketPath: join(dir, 'node', `${name}.sock`) }),
  );
  const close = async () => {
    await Promise.all([admin.destroy(), ingress.destroy()]);
    host.stdin.destroy();
    await ended;
    await rm(dir, { recursive: true, force: true });
  };

  const deadline = performance.now() + LONGEST_START_MS;
  for (;;) {
    try {
      await post(admin, '/deployments', { uri: `http://127.0.0.1:${SERVICE_PORT}` });
      await post(ingress, '/flow/ready/records', {});
      return { ingress, close };
    } catch (error) {
      if (host.exitCode !== null || signal.aborted || performance.now() > deadline) {
        await close();
        throw new Error('Restate did not start.', { cause: error });
      }
      await delay(100);
    }
  }
}

async function post(pool, path, value) {
  const headers = { 'content-type': 'application/json' };
  const { statusCode, body } = await pool.request({
    method: 'POST',
    path,
    headers,
    body: JSON.stringify(value),
  });
  if (statusCode < 300) return body.json();
  throw new Error(`Restate answered ${path} with ${statusCode}: ${await body.text()}`);
}
