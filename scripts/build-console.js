import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { globSync } from 'tinyglobby';

export const CONSOLE_OUTPUT = 'dist/console';

const CACHE = 'node_modules/.cache/pawl-console';
const UNUSED_MS = 24 * 3600 * 1000;
/** All that the bundle is made from. The import rules keep the console to these. */
const INPUTS = [
  'apps/console',
  'libs/client',
  'libs/expression/json.ts',
  'package-lock.json',
  'scripts/build-console.js',
  'tsconfig.json',
];

/** Puts the console into dist/. It is bundled only when no earlier build had the same inputs. */
export async function buildConsole() {
  if (process.env.PAWL_BUILD_CONSOLE === '0') return;
  const hash = createHash('sha256');
  for (const file of globSync(INPUTS).sort()) hash.update(`${file}\0`).update(fs.readFileSync(file));
  const built = join(CACHE, hash.digest('hex').slice(0, 20));
  if (!fs.existsSync(built)) await bundle(built);
  fs.utimesSync(built, new Date(), new Date());
  fs.rmSync(CONSOLE_OUTPUT, { recursive: true, force: true });
  fs.cpSync(built, CONSOLE_OUTPUT, { recursive: true });
  for (const entry of fs.readdirSync(CACHE).map((name) => join(CACHE, name))) {
    const used = fs.statSync(entry, { throwIfNoEntry: false })?.mtimeMs;
    if (used < Date.now() - UNUSED_MS) fs.rmSync(entry, { recursive: true, force: true });
  }
}

async function bundle(target) {
  fs.mkdirSync(CACHE, { recursive: true });
  const outDir = fs.realpathSync(fs.mkdtempSync(`${target}-`));
  try {
    fs.chmodSync(outDir, 0o755);
    // Under a test runner this is "test", which would bundle React's development build.
    process.env.NODE_ENV = 'production';
    const { build } = await import('vite');
    await build({ root: 'apps/console', configLoader: 'native', logLevel: 'warn', build: { outDir } });
    for (const file of globSync('**/*.{js,css}', { cwd: outDir, absolute: true }))
      fs.writeFileSync(`${file}.gz`, gzipSync(fs.readFileSync(file)));
    // The folder appears whole or not at all, and another build may have made it meanwhile.
    if (!fs.existsSync(target)) fs.renameSync(outDir, target);
  } finally {
    fs.rmSync(outDir, { recursive: true, force: true });
  }
}
