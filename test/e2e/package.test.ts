import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { runProgram } from '#local/run-program';
import { inProject } from '../support/use-cli.js';

const dir = mkdtempSync(join(tmpdir(), 'pawl-package-'));
const repository = join(dir, 'repository');
const { devDependencies } = JSON.parse(readFileSync(inProject('package.json'), 'utf8'));
const SLOW = 400_000;

/** Without what `npm test` puts in the environment, which would lead back into the checkout. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(?!config_(registry|cache)$)|NODE_ENV$)/.test(name),
    ),
  ),
  PATH: process.env.PATH.split(':')
    .filter((path) => !path.includes('node_modules'))
    .join(':'),
};
const run = (cwd, program, ...args) => runProgram(program, args, { cwd, env });

/** A repository of the files as they are now, committed or not, and with nothing built. */
beforeAll(async () => {
  const files = await run(
    inProject(''),
    'git',
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  );
  for (const file of files.split('\0').filter((each) => each && existsSync(inProject(each))))
    cpSync(inProject(file), join(repository, file));
  await run(repository, 'git', 'init');
  await run(repository, 'git', 'add', '.');
  await run(
    repository,
    'git',
    ...'-c user.name=test -c user.email=test@localhost commit --no-gpg-sign -m test'.split(' '),
  );
});
afterAll(() => rmSync(dir, { recursive: true }));

async function packed() {
  symlinkSync(inProject('node_modules'), join(repository, 'node_modules'));
  const output = await run(repository, 'npm', 'pack', '--silent', '--pack-destination', dir);
  return join(dir, output.trim().split('\n').at(-1));
}

it.concurrent.each([
  ['npm pack', packed],
  ['a git URL', () => `git+file://${repository}`],
])(
  'installed from %s, it holds only the product, runs its demo, and compiles a plugin',
  async (way, source) => {
    const project = join(dir, way);
    mkdirSync(project);
    writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
    const types = `@types/node@${devDependencies['@types/node']}`;
    await run(project, 'npm', 'install', '--prefer-offline', '--no-audit', await source(), types);

    const installed = join(project, 'node_modules/pawl');
    expect(
      readdirSync(installed)
        .filter((name) => name !== 'node_modules')
        .sort(),
    ).toEqual(['CHANGELOG.md', 'LICENSE', 'README.md', 'deploy', 'dist', 'docs', 'examples', 'package.json']);
    const files = readdirSync(installed, { recursive: true }).filter(
      (path) => !path.startsWith('node_modules'),
    );
    expect(
      files.filter((path) =>
        /\.test\.|(?<!\.d)\.tsx?$|\.(map|tgz|log|env)$|(^|\/)\.|project\.json/.test(path),
      ),
    ).toEqual([]);

    const demo = await run(project, 'node_modules/.bin/pawl', 'demo', '--orders', '500', '--json');
    expect(JSON.parse(demo)).toMatchObject({ orders: 500, rows: 500 });

    // Without skipLibCheck, so a declaration that needs a package which users do not get is an error.
    cpSync(inProject('examples/plugin'), join(project, 'plugin'), { recursive: true });
    writeFileSync(
      join(project, 'plugin/typed.js'),
      `import { Client } from 'pawl/client';
       // @ts-expect-error
       new Client(1);
       /** @type {import('pawl/plugin').Plugin} */
       // @ts-expect-error
       export const wrong = { sinks: [1] };`,
    );
    await run(project, process.execPath, inProject('node_modules/typescript/bin/tsc'), '--project', 'plugin');
    const names = "import('./plugin/index.js').then((plugin) => console.log(plugin.default.kinds[0].name))";
    expect(await run(project, process.execPath, '--eval', names)).toBe('watchdog\n');
  },
  SLOW,
);
