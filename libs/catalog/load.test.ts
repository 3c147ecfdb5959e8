import { mkdir, mkdtempDisposable, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { loadCatalog } from './load.js';

const PLUGIN = `export default { models: [{ name: 'echo', description: '', methods: { say: { run() {} } } }] };`;

it.each([{ main: 'plugin.js' }, { exports: './plugin.js' }, { exports: { import: './plugin.js' } }])(
  'loads a package of the working directory that has %j',
  async (entry) => {
    await using project = await mkdtempDisposable(join(tmpdir(), 'pawl-plugins-'));
    const folder = join(project.path, 'node_modules/echo');
    await mkdir(folder, { recursive: true });
    await writeFile(join(folder, 'package.json'), JSON.stringify({ type: 'module', ...entry }));
    await writeFile(join(folder, 'plugin.js'), PLUGIN);
    const before = process.cwd();
    process.chdir(project.path);
    onTestFinished(() => process.chdir(before));
    expect((await loadCatalog('echo')).models.has('echo')).toBe(true);
  },
);
