// Compiles apps/ and libs/ into dist/. Types are checked apart, by `npm run check`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { buildConsole, CONSOLE_OUTPUT } from './build-console.js';
import { buildTypes } from './build-types.js';

const tsc = 'node_modules/typescript/bin/tsc';
const compiled = once(spawn(process.execPath, [tsc, '--noCheck'], { stdio: 'inherit' }), 'exit');
buildTypes();
await buildConsole();
const [status] = await compiled;
if (status !== 0) process.exit(status ?? 1);

// Removing only the outputs of deleted sources leaves dist/ usable by a `pawl dev` that is running.
for (const output of readdirSync('dist', { recursive: true, encoding: 'utf8' })) {
  if (`dist/${output}`.startsWith(CONSOLE_OUTPUT)) continue;
  const source = output.replace(/\.(d\.ts|js)$/, '.ts');
  if (source !== output && !existsSync(source)) rmSync(`dist/${output}`);
}
chmodSync(JSON.parse(readFileSync('package.json', 'utf8')).bin.pawl, 0o755);
