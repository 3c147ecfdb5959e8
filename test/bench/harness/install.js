import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const BENCH = fileURLToPath(new URL('..', import.meta.url));

/** graphile-worker needs 22.18, and pg-boss 22.12. */
const OLDEST_NODE = '22.18.0';
const NODE_TO_INSTALL = '24.24.0';

export const packageFolder = (name) => join(BENCH, 'node_modules', name);

export function versionOf(name) {
  const manifest = join(packageFolder(name), 'package.json');
  return existsSync(manifest) ? JSON.parse(readFileSync(manifest, 'utf8')).version : undefined;
}

export function installPeers() {
  const { dependencies } = JSON.parse(readFileSync(join(BENCH, 'package.json'), 'utf8'));
  if (Object.entries(dependencies).every(([name, version]) => versionOf(name) === version)) return;
  console.error('Installing the peers in test/bench');
  npm('ci', '--prefix', BENCH);
}

/** The running Node if the peers accept it, else a newer one that is kept beside them. */
export function nodeForPeers() {
  if (process.versions.node.localeCompare(OLDEST_NODE, 'en', { numeric: true }) >= 0) return process.execPath;
  // The package `node` would fetch one of these in an install script, which npm may refuse to run.
  const platform = `${process.platform}-${process.arch}`;
  const name = platform === 'darwin-arm64' ? `node-bin-${platform}` : `node-${platform}`;
  const prefix = join(BENCH, 'node_modules', `.node-${NODE_TO_INSTALL}`);
  const node = join(prefix, 'node_modules', name, 'bin', 'node');
  if (!existsSync(node)) {
    console.error(`Installing Node ${NODE_TO_INSTALL} in test/bench: the peers need ${OLDEST_NODE} or later`);
    npm('install', '--prefix', prefix, '--no-save', `${name}@${NODE_TO_INSTALL}`);
  }
  return node;
}

function npm(...args) {
  const quiet = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  // Standard output is kept for the results.
  execFileSync('npm', [...args, ...quiet], { stdio: ['ignore', 2, 2] });
}
