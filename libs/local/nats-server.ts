import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import type { Folder } from './folder.js';
import { readNatsLine } from './log-lines.js';
import { NATS_CLIENT_USER, NATS_SERVICE_USER, natsConfig } from './nats-config.js';
import { LOOPBACK } from './ports.js';
import { writePrivateFile } from './private-file.js';
import type { NatsProgram } from './programs.js';
import type { ProcessPlan } from './supervised.js';

export interface NatsServer {
  plan: ProcessPlan;
  serviceUrl: string;
  clientUrl: string;
}

/** Writes the folder's NATS config, and says how to run the server. */
export async function prepareNats(folder: Folder, program: NatsProgram): Promise<NatsServer> {
  const port = await folder.portFor('nats');
  const storeDir = join(folder.dir, 'nats');
  const configPath = join(storeDir, 'nats.conf');
  const { nats_service: servicePassword, nats_client: clientPassword } = folder.secrets;
  mkdirSync(storeDir, { recursive: true, mode: 0o700 });
  writePrivateFile(
    configPath,
    natsConfig({ name: 'pawl', host: LOOPBACK, port, storeDir, servicePassword, clientPassword }),
  );
  return {
    serviceUrl: `nats://${NATS_SERVICE_USER}:${servicePassword}@${LOOPBACK}:${port}`,
    clientUrl: `nats://${NATS_CLIENT_USER}:${clientPassword}@${LOOPBACK}:${port}`,
    plan: natsPlan(program, configPath, port),
  };
}

export function natsPlan(program: NatsProgram, configPath: string, port: number): ProcessPlan {
  return {
    name: 'nats',
    spawn: () =>
      spawn(program.path, ['--config', configPath], { stdio: ['ignore', 'pipe', 'pipe'], detached: true }),
    isReady: () => greets(port),
    readLine: readNatsLine,
    ending: { signal: 'SIGINT', graceMs: 10_000 },
  };
}

/** The server greets clients only after JetStream has recovered its streams. */
async function greets(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK);
  try {
    const received: unknown[] = await once(socket, 'data', { signal: AbortSignal.timeout(2_000) });
    return String(received[0]).startsWith('INFO ');
  } finally {
    socket.destroy();
  }
}
