import { spawn } from 'node:child_process';
import { get } from 'node:http';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { DevService } from './dev-env.js';
import type { Secrets } from './folder-state.js';
import { readServiceLine } from './log-lines.js';
import { LOOPBACK } from './ports.js';
import type { Servers } from './servers.js';
import type { ProcessPlan } from './supervised.js';

export interface Replica {
  service: DevService['name'];
  /** Names the log and the remembered port: `worker`, `worker-2` and so on. */
  name: string;
  port: number;
}

export function replicasFor(workers: number): Omit<Replica, 'port'>[] {
  return [
    { service: 'intake', name: 'intake' },
    { service: 'dispatcher', name: 'dispatcher' },
    ...Array.from({ length: workers }, (_, index) => ({
      service: 'worker' as const,
      name: index === 0 ? 'worker' : `worker-${index + 1}`,
    })),
    { service: 'sink', name: 'sink' },
  ];
}

export function serviceUrl(port: number): string {
  return `http://${LOOPBACK}:${port}`;
}

export function servicePlan(
  { service, name, port }: Replica,
  servers: Servers,
  secrets: Secrets,
): ProcessPlan {
  const env = {
    ...process.env,
    PAWL_DATABASE_URL: servers.databaseUrl,
    PAWL_NATS_URL: servers.serviceNatsUrl,
    PAWL_HOST: LOOPBACK,
    PAWL_PORT: String(port),
    // Undefined also withholds a value that the supervisor inherited.
    PAWL_SECRET_KEY: service === 'dispatcher' ? undefined : secrets.secret_key,
    PAWL_NEXT_SECRET_KEY: undefined,
    PAWL_PREVIOUS_SECRET_KEY: undefined,
    PAWL_BOOTSTRAP_TOKEN: service === 'intake' ? secrets.token : undefined,
    PAWL_TOKEN: undefined,
  };
  return {
    name,
    spawn: () =>
      spawn(process.execPath, [builtCli(), 'serve', service], {
        env,
        stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
        detached: true,
      }),
    isReady: () => answersReady(port),
    readLine: readServiceLine,
    // A service bounds its own stop at 15 s.
    ending: { signal: 'SIGTERM', graceMs: 16_000 },
  };
}

/** The package's import map leads into `dist`, whether this file runs built or from source. */
function builtCli(): string {
  const builtSelf = createRequire(import.meta.url).resolve('#local/services');
  return join(dirname(builtSelf), '..', '..', 'apps', 'cli', 'main.js');
}

function answersReady(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const options = { agent: false, signal: AbortSignal.timeout(2_000) };
    get(`${serviceUrl(port)}/health/ready`, options, (response) => {
      resolve(response.resume().statusCode === 200);
    }).on('error', reject);
  });
}
