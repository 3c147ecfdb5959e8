import { once } from 'node:events';
import { resolve } from 'node:path';
import type { DevEnv } from '#local/dev-env';
import type { Report } from '#local/report';
import { startSystem } from '#local/system';
import { interruption } from '../interruption.js';
import { bannerView, reportView } from '../views/dev.js';

export interface DevOptions {
  dir: string;
  port?: number;
  workers: number;
  json: boolean;
}

const report: Report = (line, level) => console.error(reportView(line, level));

/** Runs a local system until a signal arrives, and resolves once all of it has stopped. */
export async function dev({ dir, port, workers, json }: DevOptions): Promise<void> {
  const signal = interruption();
  const interrupted = once(signal, 'abort').then(() => report('Stopping'));
  // No output that fails, to a closed terminal or a full disk, may cut the orderly stop short.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

  try {
    report('Starting Postgres, NATS and the services');
    const system = await startSystem({ dir, port, workers, report, signal });
    console.log(json ? JSON.stringify(summary(system.env, dir)) : bannerView(system.env, dir));
    await interrupted;
    await system.stop();
    report(`Stopped. The data stays in ${dir}`);
  } catch (error) {
    if (error !== signal.reason) throw error;
  }
}

/** Holds no token or password, because output ends up in CI logs. */
function summary(env: DevEnv, dir: string): object {
  return {
    api_url: env.api_url,
    env_file: resolve(dir, 'env.json'),
    logs: resolve(dir, 'logs'),
    services: env.services,
  };
}
