import { execFile, execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { natsRecipe } from '#local/nats-program';
import { currentPlatform } from '#local/platform';
import { CLI } from '../support/service.js';

const platform = currentPlatform();
const installsNats = platform.family[0] === 'debian' && !natsRecipe.candidates().some(fs.existsSync);

let dir: string;
beforeEach(() => void (dir = fs.mkdtempSync(join(tmpdir(), 'pawl-setup-'))));
afterEach(() => fs.rmSync(dir, { recursive: true }));

function setup(env: NodeJS.ProcessEnv = {}, ...args: string[]) {
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
    const options = { env: { ...process.env, NO_COLOR: '1', ...env } };
    execFile(process.execPath, [CLI, 'setup', ...args], options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

function programPrinting(name: string, text: string): string {
  fs.chmodSync(dir, 0o755);
  fs.writeFileSync(join(dir, name), `#!/bin/sh\necho '${text}'\n`);
  fs.chmodSync(join(dir, name), 0o755);
  return join(dir, name);
}

it('names the programs and what to try next', async () => {
  const { code, stdout } = await setup();
  expect(code).toBe(0);
  expect(stdout).toMatch(/Postgres \d+.*\n.*nats-server 2\.\d+\.\d+[^]*pawl dev/);
});

it('answers --json with the paths of programs that run', async () => {
  const { nats, postgres } = JSON.parse((await setup({}, '--json')).stdout);
  expect(String(execFileSync(nats.path, ['--version']))).toContain(nats.version);
  expect(fs.existsSync(join(postgres.path, 'initdb'))).toBe(true);
});

it('refuses a setting that names too old a nats-server', async () => {
  const { code, stderr } = await setup({ PAWL_NATS_SERVER: programPrinting('old', 'nats-server: v2.10.9') });
  expect(code).toBe(1);
  expect(stderr).toMatch(/PAWL_NATS_SERVER .* version 2\.10\.9.* 2\.10\.27 or later/);
});

it('refuses a setting that names too old a Postgres', async () => {
  for (const name of ['postgres', 'initdb']) programPrinting(name, `${name} (PostgreSQL) 14.9`);
  const { code, stderr } = await setup({ PAWL_POSTGRES_BIN: dir });
  expect(code).toBe(1);
  expect(stderr).toMatch(/PAWL_POSTGRES_BIN .* version 14\.9.* 15 or later/);
});

it('refuses a setting that names nothing', async () => {
  const { code, stderr } = await setup({ PAWL_POSTGRES_BIN: join(dir, 'missing') });
  expect(code).toBe(1);
  expect(stderr).toMatch(/PAWL_POSTGRES_BIN .* does not exist/);
});

describe.runIf(installsNats)('on a Debian without nats-server', () => {
  const emptyCache = () => ({ PAWL_CACHE_DIR: join(dir, 'cache'), PAWL_NATS_SERVER: '' });

  it('passes over an old one on PATH, and installs once when two ask together', async () => {
    programPrinting('nats-server', 'nats-server: v2.9.10');
    const env = { ...emptyCache(), PATH: `${dir}:${process.env.PATH}` };
    const runs = await Promise.all([setup(env, '--json'), setup(env, '--json')]);
    for (const { stdout } of runs) expect(JSON.parse(stdout).nats.path).toContain(env.PAWL_CACHE_DIR);
    expect(runs.filter(({ stderr }) => stderr.includes('Installing nats-server'))).toHaveLength(1);
    expect(await setup(env)).toMatchObject({ code: 0, stderr: '' });
  });

  it('takes nothing from an unsigned mirror, and gives the command to run', async () => {
    const { code, stderr } = await setup({ ...emptyCache(), APT_CONFIG: useUnsignedMirror() });
    expect(code).toBe(1);
    expect(stderr).toMatch(/needs nats-server[^]*not signed[^]*install nats-server/);
    expect(fs.readdirSync(join(dir, 'cache')).filter((name) => name.startsWith('nats'))).toEqual([
      'nats.lock',
    ]);
  });
});

/** Builds a mirror whose only fault is the missing signature, and returns an apt config that uses it. */
function useUnsignedMirror(): string {
  const write = (path: string, text: string): void => {
    fs.mkdirSync(join(dir, path, '..'), { recursive: true });
    fs.writeFileSync(join(dir, path), text, { mode: 0o755 });
  };
  const digest = (path: string): [string, number] => {
    const bytes = fs.readFileSync(join(dir, path));
    return [createHash('sha256').update(bytes).digest('hex'), bytes.length];
  };
  const control =
    'Package: nats-server\nVersion: 2.99.0\nArchitecture: all\nMaintainer: test\nDescription: test\n';
  write('package/DEBIAN/control', control);
  write('package/usr/sbin/nats-server', '#!/bin/sh\necho nats-server: v2.99.0\n');
  fs.chmodSync(join(dir, 'package/DEBIAN'), 0o755);
  execFileSync('dpkg-deb', ['--build', join(dir, 'package'), join(dir, 'nats.deb')]);
  const [hash, size] = digest('nats.deb');
  const index = 'main/binary-all/Packages';
  write(`dists/trixie/${index}`, `${control}Filename: nats.deb\nSize: ${size}\nSHA256: ${hash}\n`);
  const indexLine = `${digest(`dists/trixie/${index}`).join(' ')} ${index}`;
  write(
    'dists/trixie/Release',
    `Codename: trixie\nDate: ${new Date().toUTCString()}\nSHA256:\n ${indexLine}\n`,
  );
  write('sources.list', `deb file:${dir} ${platform.codename} main\n`);
  write(
    'apt.conf',
    `Dir::Etc::sourcelist "${dir}/sources.list";\nDir::Etc::sourceparts "${dir}/package/usr";\n`,
  );
  return join(dir, 'apt.conf');
}
