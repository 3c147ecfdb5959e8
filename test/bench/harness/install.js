import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const BENCH = fileURLToPath(new URL('..', import.meta.url));

export const packageFolder = (name) => join(BENCH, 'node_modules', name);

export function versionOf(name) {
  const manifest = join(packageFolder(name), 'package.json');
  return existsSync(manifest) ? JSON.parse(readFileSync(manifest, 'utf8')).version : undefined;
}

export function installPeers() {
  const { dependencies } = JSON.parse(readFileSync(join(BENCH, 'package.json'), 'utf8'));
  if (Object.entries(dependencies).every(([name, version]) => versionOf(name) === version)) return;
  console.error('Installing the peers in test/bench');
  const quiet = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  // Standard output is kept for the results.
  execFileSync('npm', ['ci', '--prefix', BENCH, ...quiet], { stdio: ['ignore', 2, 2] });
}
