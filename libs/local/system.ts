import { rmSync } from 'node:fs';
import type { DevEnv } from './dev-env.js';
import { Folder } from './folder.js';
import { writePrivateFile } from './private-file.js';
import { ensurePrograms } from './programs.js';
import type { Report } from './report.js';
import { startServersIn, type Servers } from './servers.js';
import { replicasFor, servicePlan, serviceUrl, type Replica } from './services.js';
import { Supervised } from './supervised.js';
import { tether } from './tether.js';

const DEFAULT_API_PORT = 7295;

export interface SystemOptions {
  dir: string;
  /** The API's port; 0 picks a free one. */
  port?: number;
  workers: number;
  report: Report;
  /** Gives up a start that is still in progress. */
  signal?: AbortSignal;
}

export interface System {
  /** What `env.json` holds. Its process ids follow restarts. */
  env: DevEnv;
  /** Stops the services, then the servers, and resolves once all have ended. Safe to call again. */
  stop(): Promise<void>;
}

/** Starts the servers and every service, and keeps them running. A failed start leaves nothing running. */
export async function startSystem(options: SystemOptions): Promise<System> {
  const { dir, port = DEFAULT_API_PORT, workers, report, signal } = options;
  const folder = await Folder.open(dir, report);
  const undo: (() => unknown)[] = [() => folder.close()];
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> => (stopped ??= unwind(undo));
  try {
    const apiPort = await reserveApiPort(folder, port);
    const replicas: Replica[] = [];
    for (const replica of replicasFor(workers)) {
      const own = replica.service === 'intake' ? apiPort : await folder.portFor(replica.name);
      replicas.push({ ...replica, port: own });
    }
    const programs = await ensurePrograms(report, signal);
    const servers = await startServersIn(folder, programs, report, signal);
    undo.push(() => servers.stop());

    const env = describe(folder, servers, apiPort);
    let published = false;
    const publish = (): void => writePrivateFile(folder.envPath, `${JSON.stringify(env, null, 2)}\n`);
    const services = replicas.map((replica, index) => {
      const onSpawn = (pid: number): void => {
        env.services[index] = { name: replica.service, pid, url: serviceUrl(replica.port) };
        if (published) publish();
      };
      return new Supervised({ ...servicePlan(replica, servers, folder.secrets), onSpawn }, folder, report);
    });
    undo.push(() => Promise.all(services.map((service) => service.stop())));
    await Promise.all(services.map((service) => service.start(signal)));

    const untie = tether(['rm', '-f', folder.envPath]);
    undo.push(() => {
      published = false;
      untie();
      rmSync(folder.envPath, { force: true });
    });
    publish();
    published = true;
    return { env, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function reserveApiPort(folder: Folder, port: number): Promise<number> {
  if (port === 0) return folder.portFor('intake');
  if (await folder.ports.reserve(port)) return port;
  const cause = port < 1024 ? 'is already in use, or needs root' : 'is already in use';
  throw new Error(`Port ${port} ${cause}. Choose another with --port, or let --port 0 pick a free one.`);
}

function describe(folder: Folder, servers: Servers, apiPort: number): DevEnv {
  return {
    api_url: serviceUrl(apiPort),
    token: folder.secrets.token,
    nats_url: servers.clientNatsUrl,
    database_url: servers.scratchDatabaseUrl,
    services: [],
  };
}

/** Runs every step, last first, even when one fails. */
async function unwind(steps: (() => unknown)[]): Promise<void> {
  const step = steps.pop();
  if (!step) return;
  try {
    await step();
  } finally {
    await unwind(steps);
  }
}
