import { join, resolve } from 'node:path';
import type { DevEnv } from '#local/dev-env';
import { inertLines } from '../terminal/inert.js';
import { paint } from '../terminal/paint.js';

/** A service's warning may quote what a destination or a user wrote. */
export function reportView(line: string, level?: 'warn' | 'error'): string {
  const text = inertLines(line);
  if (!level) return paint.dim(text);
  const label = level === 'error' ? paint.red('error') : paint.yellow('warn ');
  return `${paint.dim(new Date().toTimeString().slice(0, 8))} ${label} ${text}`;
}

export const signInLink = ({ api_url, token }: DevEnv) => `${api_url}/#token=${encodeURIComponent(token)}`;

export function bannerView(env: DevEnv, dir: string): string {
  const envFile = join(dir, 'env.json');
  const row = (label: string, value: string): string => `  ${paint.dim(label.padEnd(18))}${value}`;
  const hint = (command: string, effect: string): string => `  ${paint.cyan(command.padEnd(30))}${effect}`;
  const foundByCli = resolve(dir) === resolve('.pawl');
  return [
    '',
    `${paint.green('✓')} ${paint.bold('Pawl is ready')} ${paint.dim(`in ${process.uptime().toFixed(1)} s`)}`,
    '',
    // Only a person at a terminal gets the link that holds the token.
    row('Console', process.stdout.isTTY ? paint.cyan(signInLink(env)) : `${env.api_url}/`),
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
    paint.dim('Ctrl-C stops everything.'),
  ].join('\n');
}

function withoutPassword(address: string): string {
  const url = new URL(address);
  url.password = '';
  return url.href;
}
