import { once } from 'node:events';
import { join, resolve } from 'node:path';
import colors from 'picocolors';
import type { DevEnv } from '#local/dev-env';
import type { Report } from '#local/report';
import { startSystem } from '#local/system';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs a local system until a signal arrives, and resolves once all of it has stopped. */
export async function dev(options: {
  dir: string;
  port?: number;
  workers: number;
  json?: boolean;
}): Promise<void> {
  const { dir, port, workers } = options;
  const interrupt = new AbortController();
  const { signal } = interrupt;
  const interrupted = once(signal, 'abort');
  // A repeated signal changes nothing: under npm, one Ctrl-C arrives twice.
  const onSignal = (): void => {
    if (!signal.aborted) report('Stopping');
    interrupt.abort();
  };
  for (const name of STOP_SIGNALS) process.on(name, onSignal);
  // A closed terminal or pipe must not cut the orderly stop short.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

  try {
    report('Starting Postgres, NATS and the services');
    const system = await startSystem({ dir, port, workers, report, signal });
    console.log(options.json ? JSON.stringify(summary(system.env, dir)) : banner(system.env, dir));
    await interrupted;
    await system.stop();
    report(`Stopped. The data stays in ${dir}`);
  } catch (error) {
    if (error !== signal.reason) throw error;
  } finally {
    for (const name of STOP_SIGNALS) process.off(name, onSignal);
  }
}

const report: Report = (line, level) => {
  if (!level) return console.error(colors.dim(line));
  const label = level === 'error' ? colors.red('error') : colors.yellow('warn ');
  console.error(`${colors.dim(new Date().toTimeString().slice(0, 8))} ${label} ${line}`);
};

/** Holds no token or password, because output ends up in CI logs. */
function summary(env: DevEnv, dir: string): object {
  return {
    api_url: env.api_url,
    env_file: resolve(dir, 'env.json'),
    logs: resolve(dir, 'logs'),
    services: env.services,
  };
}

export const signInLink = ({ api_url, token }: DevEnv) => `${api_url}/#token=${encodeURIComponent(token)}`;

function banner(env: DevEnv, dir: string): string {
  const envFile = join(dir, 'env.json');
  const row = (label: string, value: string): string => `  ${colors.dim(label.padEnd(18))}${value}`;
  const hint = (command: string, effect: string): string => `  ${colors.cyan(command.padEnd(30))}${effect}`;
  const foundByCli = resolve(dir) === resolve('.pawl');
  return [
    '',
    `${colors.green('✓')} ${colors.bold('Pawl is ready')} ${colors.dim(`in ${process.uptime().toFixed(1)} s`)}`,
    '',
    // Only a person at a terminal gets the link that holds the token.
    row('Console', process.stdout.isTTY ? colors.cyan(signInLink(env)) : `${env.api_url}/`),
    row('API', env.api_url),
    row('NATS', withoutPassword(env.nats_url)),
    row('Scratch database', withoutPassword(env.database_url)),
    row('Token, passwords', envFile),
    row('Logs', join(dir, 'logs')),
    '',
    foundByCli
      ? 'In another terminal, in this folder, try:'
      : `In another terminal, set PAWL_URL and PAWL_TOKEN from ${envFile}, then try:`,
    hint('pawl apply -f <file>', 'declare connections, threads and syncs'),
    hint('pawl emit <thread> -f <file>', 'send events'),
    hint('pawl status', 'see how they flow'),
    '',
    colors.dim('Ctrl-C stops everything.'),
  ].join('\n');
}

function withoutPassword(address: string): string {
  const url = new URL(address);
  url.password = '';
  return url.href;
}
