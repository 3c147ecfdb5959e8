import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';
import { blocks } from '../manual.js';
import { EXAMPLE, ROOT } from './use-plugins.js';

/**
 * A plugin author's project outside the repository, with Pawl as a dependency. It holds the example plugin, and
 * each JavaScript block of the manual under the name on its first line.
 */
export function useProject() {
  const dir = mkdtempSync(join(tmpdir(), 'pawl-plugin-'));
  afterAll(() => rmSync(dir, { recursive: true, force: true }));
  cpSync(dirname(EXAMPLE), dir, { recursive: true });
  writeFileSync(join(dir, 'package.json'), '{ "type": "module" }');
  mkdirSync(join(dir, 'node_modules'));
  symlinkSync(ROOT, join(dir, 'node_modules/pawl'));
  symlinkSync(join(ROOT, 'node_modules/@types'), join(dir, 'node_modules/@types'));
  for (const block of blocks('docs/plugins.md', 'js')) {
    const [, name] = /^\/\/ (\S+)\n/.exec(block) ?? [];
    if (name) writeFileSync(join(dir, name), block);
  }
  return {
    path: (name) => join(dir, name),
    node: (args, env = {}) => run(process.execPath, args, dir, env),
  };
}

/** Resolves also when the program fails, so that an assertion can show its output. */
export function run(program, args, cwd, env) {
  return new Promise((resolve) => {
    execFile(program, args, { cwd, env: { ...process.env, ...env } }, (error, stdout, stderr) =>
      resolve({ failed: error !== null, output: stdout + stderr }),
    );
  });
}
