import { appendFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { runProgram } from '#local/run-program';
import { Deployment, installSync, natsClient } from '../support/deployment.js';
import { blocks } from '../support/manual.js';
import { canHave, postgresClients, program } from '../support/programs.js';
import { inProject } from '../support/use-cli.js';

const OURS = ['intake', 'dispatcher', 'worker', 'sink'];

async function configWith(envFile) {
  const args = [
    '--file',
    inProject('docker-compose.yml'),
    '--env-file',
    envFile,
    'config',
    '--format',
    'json',
  ];
  return JSON.parse(await runProgram(await program('docker-compose'), args, { env: {} })).services;
}

it('make-secrets gives each secret a value of its own, and never changes one', async () => {
  const deployment = new Deployment();
  const kept =
    '\uFEFFPAWL_SECRET_KEY=mine\r\nexport POSTGRES_PASSWORD = mine\r\n# NATS_CLIENT_PASSWORD=not\r\nAPI_PORT=80';
  writeFileSync(join(deployment.dir, 'secrets.env'), kept);
  const { file } = await deployment.makeSecrets();
  const text = readFileSync(file, 'utf8');
  expect(text.startsWith(`${kept}\n`)).toBe(true);
  const added = text
    .slice(kept.length)
    .trim()
    .split('\n')
    .map((line) => /^(\w+)=([0-9a-f]{64})$/.exec(line));
  expect(added.map(([, name]) => name)).toEqual([
    'PAWL_BOOTSTRAP_TOKEN',
    'NATS_SERVICE_PASSWORD',
    'NATS_CLIENT_PASSWORD',
    'NATS_ROUTE_PASSWORD',
  ]);
  expect(new Set(added.map(([, , value]) => value)).size).toBe(4);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  await deployment.makeSecrets();
  expect(readFileSync(file, 'utf8')).toBe(text);
});

describe.runIf(canHave('docker-compose'))('docker-compose.yml', () => {
  it('has no secret to fall back on', async () => {
    await expect(configWith('/dev/null')).rejects.toThrow('run deploy/up');
  });

  it('publishes only intake and NATS, on loopback, and gives each secret only to those who need it', async () => {
    const { file, secrets } = await new Deployment().makeSecrets();
    appendFileSync(file, 'PAWL_NEXT_SECRET_KEY=the-next-key\n');
    const services = Object.entries(await configWith(file));
    const published = services.flatMap(([name, { ports = [] }]) =>
      ports.map(({ host_ip, published, target }) => `${name} ${host_ip}:${published}:${target}`),
    );
    expect(published).toEqual(['intake 127.0.0.1:7295:7295', 'nats 127.0.0.1:4222:4222']);
    const those = (test) => services.filter(([, service]) => test(service)).map(([name]) => name);
    const holders = (secret) => those((service) => JSON.stringify(service).includes(secret));
    expect(holders(secrets.PAWL_SECRET_KEY)).toEqual(['intake', 'sink', 'worker']);
    expect(holders('the-next-key')).toEqual(['intake', 'sink', 'worker']);
    expect(holders(secrets.PAWL_BOOTSTRAP_TOKEN)).toEqual(['intake']);
    expect(holders(secrets.NATS_CLIENT_PASSWORD)).toEqual(['nats']);
    expect(those(({ read_only }) => !read_only)).toEqual(['postgres']);
    expect(those(({ volumes }) => volumes?.[0].source === 'files')).toEqual(['sink', 'worker']);
  });

  it('runs from its own commands, settings, health checks and NATS config, with four workers', async () => {
    const deployment = new Deployment();
    const { file, secrets } = await deployment.makeSecrets();
    const { postgres, nats, ...ours } = await configWith(file);
    const ports = {
      5432: await deployment.port('postgres:5432'),
      4222: await deployment.port('nats:4222'),
      8222: await deployment.port(),
    };
    const local = (words, more = {}) =>
      words.map((word) =>
        deployment.translate(
          word.replace(/\b\d{4}$|(?<=:)\d{4}\b/, (port) => ({ ...ports, ...more })[port] ?? port),
        ),
      );
    const passes = async ({ healthcheck }, more?) => {
      const [command, ...args] = local(healthcheck.test.slice(1), more);
      await runProgram(command, args, { env: await postgresClients() });
    };
    const [store, config] = nats.volumes;
    for (const { target } of nats.volumes) deployment.replace(target, join(deployment.dir, basename(target)));
    // One more client, added as the manual says.
    const [billing] = blocks('docs/operations/deploy.md', 'text');
    writeFileSync(
      deployment.translate(config.target),
      readFileSync(config.source, 'utf8').replace(/}\n$/, `${billing}}`),
    );
    nats.environment.NATS_BILLING_PASSWORD = '"billing"';

    const { POSTGRES_USER: user, POSTGRES_PASSWORD: password } = postgres.environment;
    await Promise.all([
      deployment.postgres({ user, password, port: ports[5432], args: postgres.command.slice(1) }),
      deployment.nats(local(nats.command.slice(1)), nats.environment, ports[8222]),
    ]);
    await passes(postgres);
    const monitor = await fetch(new URL('/varz', local(nats.healthcheck.test).at(-1)));
    expect((await monitor.json()).jetstream.config).toMatchObject({
      sync_always: true,
      store_dir: deployment.translate(`${store.target}/jetstream`),
    });

    const names = [...OURS, 'worker', 'worker', 'worker'];
    const services = await Promise.all(
      names.map((name) => deployment.service(ours[name].command, ours[name].environment)),
    );
    const isHealthy = ({ name, url }) => passes(ours[name], { 7295: new URL(url).port });
    await Promise.all(services.map(isHealthy));

    mkdirSync(join(deployment.dir, 'files'));
    const sync = await installSync(
      services[0].url,
      secrets.PAWL_BOOTSTRAP_TOKEN,
      join(deployment.dir, 'files'),
    );
    await sync.client.append('orders', [{ data: { n: 0 } }]);
    const client = await natsClient(ports[4222], 'client', secrets.NATS_CLIENT_PASSWORD);
    await client.request('pawl.thread.orders', '{"data": {"n": 1}}', { timeout: 10_000 });
    const other = await natsClient(ports[4222], 'billing', 'billing');
    await other.request('pawl.thread.orders', '{"data": {"n": 2}}', { timeout: 10_000 });
    await sync.arrived(3);
    await expect(client.request('$JS.API.INFO')).rejects.toThrow('Permissions Violation');

    expect(await Promise.all(services.map((service) => service.end('SIGTERM')))).toEqual(names.map(() => 0));
    await expect(isHealthy(services[0])).rejects.toThrow('exited with code 1');
  });
});
