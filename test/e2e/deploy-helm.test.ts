import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jetstreamManager } from '@nats-io/jetstream';
import { headers } from '@nats-io/transport-node';
import { describe, expect, it, vi } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { runProgram } from '#local/run-program';
import { Deployment, installSync, natsClient } from '../support/deployment.js';
import { blocks, terminal } from '../support/manual.js';
import { canHave, program } from '../support/programs.js';
import { inProject } from '../support/use-cli.js';

const CHART = inProject('deploy/helm');
const COMPONENTS = ['intake', 'dispatcher', 'rounds', 'runs', 'sink'];

const helm = async (...args) => runProgram(await program('helm'), args);

async function render(values = {}) {
  const text = await helm(
    'template',
    'pawl',
    CHART,
    '--namespace',
    'ops',
    '--set-json',
    Object.entries(values)
      .map(([key, value]) => `${key}=${JSON.stringify(value)}`)
      .join(),
  );
  const objects = parseAllDocuments(text).map((document) => document.toJS());
  const find = (kind, name) =>
    objects.find((each) => each.kind === kind && each.metadata.name === `pawl-${name}`);
  const pod = (name) => find(name === 'nats' ? 'StatefulSet' : 'Deployment', name).spec.template;
  return { objects, find, pod, container: (name) => pod(name).spec.containers[0] };
}

/** A container's variables as the kubelet resolves them. */
function environmentOf({ env }, secret, podName?) {
  const resolved = {};
  for (const { name, value, valueFrom } of env) {
    const { key, optional } = valueFrom?.secretKeyRef ?? {};
    if (key && !(key in secret)) expect(optional, `${key} is in the Secret`).toBe(true);
    else
      resolved[name] = key
        ? secret[key]
        : (value?.replaceAll(/\$\((\w+)\)/g, (_, other) => resolved[other]) ?? podName);
  }
  return resolved;
}

describe.runIf(canHave('helm'))('the Helm chart', () => {
  it('passes lint, has the version of the package, and makes no Secret', async () => {
    await helm('lint', '--strict', CHART);
    const { version } = JSON.parse(readFileSync(inProject('package.json'), 'utf8'));
    expect(parse(await helm('show', 'chart', CHART))).toMatchObject({ version, appVersion: version });
    const { objects, find, pod, container } = await render();
    expect(objects.map(({ kind }) => kind)).not.toContain('Secret');
    for (const name of [...COMPONENTS, 'nats']) {
      expect(find('PodDisruptionBudget', name).spec.selector.matchLabels).toEqual(pod(name).metadata.labels);
      expect(pod(name).spec).toMatchObject({
        enableServiceLinks: false,
        securityContext: { runAsNonRoot: true },
      });
      expect(container(name)).toMatchObject({
        securityContext: { readOnlyRootFilesystem: true },
        resources: { limits: { memory: expect.any(String) } },
      });
    }
    expect(JSON.stringify(pod('dispatcher'))).not.toMatch(/SECRET_KEY|TOKEN/);
  });

  it('scales each role on its backlog, and lets one component differ from the defaults', async () => {
    const { find, container, objects } = await render({
      autoscaling: { enabled: true, prometheusUrl: 'http://prometheus:9090' },
      'runs.replicas': 1,
      'runs.settings': { PAWL_MAX_ROW_BYTES: 4_000_000 },
      'files.claim': 'exchange',
      'nats.enabled': false,
    });
    for (const [role, minReplicaCount] of Object.entries({ rounds: 2, runs: 1 })) {
      const { spec } = find('ScaledObject', role);
      expect(spec).toMatchObject({ minReplicaCount, scaleTargetRef: { name: `pawl-${role}` } });
      expect(spec.triggers[0].metadata.query).toContain(`pawl_slots_due{role="${role}",namespace="ops"`);
      expect(find('Deployment', role).spec.replicas).toBeUndefined();
    }
    const those = (text) => COMPONENTS.filter((name) => JSON.stringify(container(name)).includes(text));
    expect(those('"4000000"')).toEqual(['runs']);
    expect(those('"/data"')).toEqual(['rounds', 'runs', 'sink']);
    expect(those('"key":"PAWL_NATS_URL"')).toEqual(COMPONENTS);
    expect(objects.map(({ kind }) => kind)).not.toContain('StatefulSet');
  });

  it('takes the commands and values of the manual', async () => {
    const { dir } = new Deployment();
    symlinkSync(inProject('deploy'), join(dir, 'deploy'));
    writeFileSync(join(dir, 'scale.yaml'), blocks('docs/operations/scale.md', 'yaml')[0]);
    const run = await terminal(dir, { REGISTRY: 'mine', PAWL_DATABASE_URL: 'postgres://db' });
    const script = blocks('docs/operations/deploy.md', 'sh').join('');
    const output = await run(
      script.replace('helm upgrade --install', `"${await program('helm')}" template -f scale.yaml`),
    );
    const objects = parseAllDocuments(output).map((document) => document.toJS());
    const find = (wanted) => objects.findLast(({ kind }) => kind === wanted);
    const shipped = (name) => readFileSync(inProject(`deploy/monitoring/${name}`), 'utf8');
    expect(find('PrometheusRule').spec).toEqual(parse(shipped('alerts.yml')));
    expect(objects.map(({ data }) => data?.['pawl.json'])).toContain(shipped('dashboard.json'));
    const { template } = find('Deployment').spec;
    expect(template.metadata.labels).toMatchObject(find('PodMonitor').spec.selector.matchLabels);
    expect(template.spec.containers[0].image).toMatch(/^mine\/pawl:/);
    expect(output).toContain('maxReplicaCount: 20');
    const needed = [...output.matchAll(/key: "(\w+)", optional: false/g)].map(([, key]) => key);
    expect(readFileSync(join(dir, 'pawl.env'), 'utf8').match(/^\w+/gm)).toEqual(
      expect.arrayContaining(needed),
    );
  });

  it.each([
    ['nats.replicas', 1, 'nats.streamReplicas'],
    ['nats.clients', ['a b'], 'lower-case letters'],
    ['database.sslmode', 'require', 'verify-full'],
    ['autoscaling.enabled', true, 'autoscaling.prometheusUrl'],
  ])('refuses %s = %j', async (key, value, advice) => {
    await expect(render({ [key]: value })).rejects.toThrow(advice);
  });

  it('runs over TLS on three NATS servers, keeps clients apart, and outlives a server', async () => {
    const { find, container } = await render({
      nats: { tlsSecret: 'tls', clients: ['billing'] },
      'database.caSecret': 'tls',
    });
    const deployment = new Deployment();
    const inDir = (name) => join(deployment.dir, name);
    const request =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=localhost';
    const output = '-addext subjectAltName=DNS:localhost -keyout tls.key -out tls.crt';
    await runProgram('openssl', `${request} ${output}`.split(' '), { cwd: deployment.dir });
    const [ca, key] = ['tls.crt', 'tls.key'].map((name) => readFileSync(inDir(name), 'utf8'));
    writeFileSync(inDir('ca.crt'), ca);
    for (const { name, mountPath } of [
      ...container('intake').volumeMounts,
      ...container('nats').volumeMounts,
    ])
      if (!['config', 'data'].includes(name)) deployment.replace(mountPath, deployment.dir);

    const { secrets } = await deployment.makeSecrets();
    const port = await deployment.port();
    // Passwords that NATS would take for numbers, were they not quoted.
    Object.assign(secrets, { NATS_BILLING_PASSWORD: '12kb', NATS_ROUTE_PASSWORD: '1e5' });
    secrets.PAWL_DATABASE_URL = `postgres://pawl:secret@localhost:${port}/pawl?sslmode=disable`;
    const peers = [];
    for (const name of ['pawl-nats-0', 'pawl-nats-1', 'pawl-nats-2']) {
      const at = (port) => deployment.port(`${name}.pawl-nats-peers:${port}`);
      peers.push({ name, client: await at(4222), route: await at(6222), monitor: await at(8222) });
    }
    const files = { 'server.crt': ca, 'server.key': key, 'pg_hba.conf': 'hostssl all all all scram-sha-256' };
    await Promise.all([
      deployment.postgres({ user: 'pawl', password: 'secret', port, args: ['-l'], files }),
      ...peers.map(async (peer) => {
        const config = deployment
          .translate(find('ConfigMap', 'nats').data['nats.conf'])
          .replace('4222', peer.client)
          .replace('8222', peer.monitor)
          .replace('port: 6222', `listen: "127.0.0.1:${peer.route}"`);
        writeFileSync(inDir(`${peer.name}.conf`), config);
        const env = environmentOf(container('nats'), secrets, peer.name);
        env.NATS_STORE = env.NATS_STORE.replace('/data', inDir(peer.name));
        peer.server = await deployment.nats(['--config', inDir(`${peer.name}.conf`)], env, peer.monitor);
      }),
    ]);
    const start = (name) => deployment.service(container(name).args, environmentOf(container(name), secrets));
    // A cluster can leave two services that create one stream at the same moment without an answer for ten seconds.
    const services = [await start('intake'), ...(await Promise.all(COMPONENTS.slice(1).map(start)))];
    const probesOf = (name) =>
      ['startup', 'liveness', 'readiness'].map((kind) => container(name)[`${kind}Probe`].httpGet.path);
    const probes = [
      ...COMPONENTS.flatMap((name, index) => probesOf(name).map((path) => services[index].url + path)),
      ...probesOf('nats').map((path) => `http://127.0.0.1:${peers[0].monitor}${path}`),
    ];
    for (const url of probes)
      await expect.poll(async () => (await fetch(url)).status, { message: url }).toBe(200);

    mkdirSync(inDir('files'));
    const sync = await installSync(services[0].url, secrets.PAWL_BOOTSTRAP_TOKEN, inDir('files'));
    const login = (user) =>
      natsClient(peers[0].client, user, secrets[`NATS_${user.toUpperCase()}_PASSWORD`], { tls: { ca } });
    const [billing, other, service] = await Promise.all(['billing', 'client', 'service'].map(login));
    const inboxes = other.subscribe('_INBOX.>', { callback() {} });
    await other.flush();
    await billing.request('pawl.thread.orders', '{"data": {"n": 0}}', { timeout: 10_000 });
    const options = { headers: headers(), timeout: 10_000 };
    options.headers.set('Authorization', `Bearer ${secrets.PAWL_BOOTSTRAP_TOKEN}`);
    const answer = await billing.request(
      'pawl.command',
      '{"automation": "orders", "command": "resume"}',
      options,
    );
    expect(answer.json()).toHaveProperty('request_id');
    await other.request('pawl.thread.orders', '{"data": {"n": 1}}', { timeout: 10_000 });
    expect(inboxes.getReceived(), 'it hears only its own answer').toBe(1);
    await sync.arrived(2);

    const { config, cluster } = await (await jetstreamManager(service)).streams.info('PAWL_THREAD_orders');
    expect(config.num_replicas).toBe(3);
    await peers.find(({ name }) => name === cluster.leader).server.end('SIGKILL');
    await vi.waitFor(() => sync.client.append('orders', [{ id: 'last', data: { n: 2 } }]), {
      timeout: 60_000,
    });
    await sync.arrived(3);
  });
});
