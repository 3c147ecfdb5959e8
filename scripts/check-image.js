// Builds the Dockerfile with buildah, and runs the four services from it with a read-only root. It needs no container
// engine and pulls no image: the base is made here, from this system's Debian release and conda-forge's Node 26.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { Client } from '#client/client';
import { systemSources } from '#local/apt';
import { createCondaEnvironment, findConda } from '#local/conda';
import { currentPlatform } from '#local/platform';
import { onPath } from '#local/on-path';
import { ensurePrograms } from '#local/programs';
import { runProgram } from '#local/run-program';
import { startServers } from '#local/servers';

if (process.getuid() !== 0 || !findConda() || ['buildah', 'debootstrap'].some((name) => !onPath(name)[0])) {
  console.error('This needs root, micromamba, and: apt-get install buildah debootstrap');
  process.exit(1);
}

const dir = fs.mkdtempSync(join(tmpdir(), 'pawl-image-'));
const STORAGE = ['--storage-driver', 'vfs', '--root', join(dir, 'storage'), '--runroot', join(dir, 'run')];
const env = { ...process.env, BUILDAH_ISOLATION: 'chroot' };
const buildah = async (...args) => (await runProgram('buildah', [...STORAGE, ...args], { env })).trim();
const endings = [() => fs.promises.rm(dir, { recursive: true })];

/** It reaches packages as this machine does: through the same registry, trusting the same authorities. */
async function makeBase() {
  const container = await buildah('from', 'scratch');
  const root = await buildah('mount', container);
  const platform = currentPlatform();
  const { uri } = (await systemSources(platform)).find(({ suite }) => !suite.includes('-'));
  await runProgram('debootstrap', ['--variant=minbase', platform.codename, root, uri]);
  await createCondaEnvironment(findConda(), join(root, 'opt/node'), ['nodejs=26']);
  fs.copyFileSync('/etc/ssl/certs/ca-certificates.crt', join(root, 'opt/authorities.crt'));
  const variables = [
    'PATH=/opt/node/bin:/usr/local/bin:/usr/bin:/bin',
    'NODE_EXTRA_CA_CERTS=/opt/authorities.crt',
    `npm_config_registry=${(await runProgram('npm', ['config', 'get', 'registry'])).trim()}`,
  ];
  await buildah('config', ...variables.flatMap((variable) => ['--env', variable]), container);
  await buildah('commit', '--rm', container, 'localhost/base');
}

/** The image, with the plugin added as the manual says. */
async function build() {
  await buildah('build', '--pull-never', '--build-arg', 'BASE=localhost/base', '--tag', 'pawl', '.');
  const [, recipe] = /```dockerfile\n(.*?)```/s.exec(fs.readFileSync('docs/operations/deploy.md', 'utf8'));
  fs.cpSync('examples/plugin', join(dir, 'context/examples/plugin'), { recursive: true });
  fs.writeFileSync(join(dir, 'context/Dockerfile'), recipe);
  await buildah('build', '--pull-never', '--tag', 'with-plugin', join(dir, 'context'));
  const { config } = JSON.parse(await buildah('inspect', '--type', 'image', 'with-plugin')).OCIv1;
  return { config, root: await buildah('mount', await buildah('from', 'with-plugin')) };
}

/** As a runtime would: the image's entry point, user and variables, as process 1, with only /data writable. */
function start({ config, root }, command, settings = {}) {
  const mounts = `mount --bind "$0" "$0" && mount --bind "$0/data" "$0/data" && mount --rbind /dev "$0/dev" &&
    mount -t proc proc "$0/proc" && mount -o remount,bind,ro "$0" && exec chroot --userspec ${config.User} "$0" "$@"`;
  const variables = [...config.Env, ...Object.entries(settings).map((entry) => entry.join('='))];
  const inside = ['/usr/bin/env', '-i', '-C', config.WorkingDir, ...variables, ...command];
  const child = spawn('unshare', ['--mount', '--pid', '--fork', 'sh', '-c', mounts, root, ...inside], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'close').then(([code]) => code);
  // The signal goes to process 1 of the namespace, since unshare hands none on.
  const end = (signal) => {
    const children = `/proc/${child.pid}/task/${child.pid}/children`;
    const pid = child.exitCode === null && parseInt(fs.readFileSync(children, 'utf8'));
    if (pid) process.kill(pid, signal);
    return exited;
  };
  endings.push(() => end('SIGKILL'));
  return { child, exited, end };
}

async function serve(image, name, settings) {
  const { child, exited, end } = start(image, [...image.config.Entrypoint, 'serve', name], settings);
  const url = await new Promise((resolve, reject) => {
    createInterface(child.stdout).on(
      'line',
      (line) => line.includes('"Ready"') && resolve(JSON.parse(line).url),
    );
    void exited.then(() => reject(new Error(`${name} ended`)));
  });
  return { url, end };
}

async function check(image) {
  const isSound = `test "$(id -u)" = 1000 && node --version | grep ^v26 && touch /data/x && ! test -w /tmp && ! test -e node_modules/vitest`;
  assert.equal(await start(image, ['sh', '-c', isSound]).exited, 0);
  const servers = await startServers({
    dir: join(dir, 'servers'),
    programs: await ensurePrograms(console.log),
  });
  endings.push(() => servers.stop());
  const token = randomBytes(24).toString('hex');
  const settings = {
    PAWL_DATABASE_URL: servers.databaseUrl,
    PAWL_NATS_URL: servers.serviceNatsUrl,
    PAWL_SECRET_KEY: randomBytes(24).toString('hex'),
    PAWL_BOOTSTRAP_TOKEN: token,
    PAWL_HOST: '127.0.0.1',
    PAWL_PORT: 0,
  };
  const names = ['intake', 'dispatcher', 'worker', 'sink'];
  const services = await Promise.all(names.map((name) => serve(image, name, settings)));
  const client = new Client({ url: services[0].url, token });
  const source = { port: 'thread', config: { thread: 'orders' } };
  const sink = { port: 'file.rows', config: { connection: 'files', path: 'orders.jsonl', format: 'jsonl' } };
  await client.apply([
    { kind: 'connection', name: 'files', type: 'directory', path: '/data' },
    { kind: 'thread', name: 'orders' },
    { kind: 'sync', name: 'orders', source, sink },
  ]);
  await client.append('orders', [{ data: { id: 1 } }]);
  for (let tries = 0; tries < 300 && (await client.status('orders')).delivered === 0; tries++)
    await setTimeout(100);
  assert.equal(fs.readFileSync(join(image.root, 'data/orders.jsonl'), 'utf8'), '{"id":1}\n');
  assert.ok((await client.catalog()).kinds.some(({ name }) => name === 'watchdog'));
  assert.equal((await fetch(services[0].url)).status, 200, 'the console is served');
  assert.deepEqual(await Promise.all(services.map(({ end }) => end('SIGTERM'))), [0, 0, 0, 0]);
}

try {
  console.log('Making a base image');
  await makeBase();
  console.log('Building the Dockerfile');
  const image = await build();
  console.log('Running the services');
  await check(image);
  const [size] = (await runProgram('du', ['-sh', 'app'], { cwd: image.root })).split('\t');
  console.log(`It works. Pawl adds ${size} to the base.`);
} finally {
  for (const end of endings.reverse()) await end();
}
