import { randomUUID } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { Bus } from '#bus/bus';
import { pause } from '#host/repeat';
import { Folder } from '#local/folder';
import { ensurePrograms } from '#local/programs';
import { installClock } from '../../support/clock.js';
import { Proxy } from '../../support/proxy.js';
import { Service } from '../../support/service.js';
import { Api } from './api.js';
import { Receiver } from './receiver.js';
import { natsIn, postgresIn } from './servers.js';

export const REPLICAS = ['intake', 'dispatcher', 'worker', 'sink'].flatMap((name) => [
  `${name}-0`,
  `${name}-1`,
]);

const FLAGS = ['--expose-gc', '--import', new URL('inside.js', import.meta.url).href];

/** Two replicas of every service, their servers and their destinations, with a proxy on every link between them. */
export class Rig {
  services = new Map();
  /** By name, the proxies of one link: to NATS there is one for each node. */
  links = new Map();
  /** What went wrong, as `{ kind, detail }`. */
  violations = [];
  #undo = [];
  #token = randomUUID();

  /** Runs `use` on a new rig, and ends all that it started. The folder stays if `use` fails or notes a violation. */
  static async with(options, use) {
    const rig = new Rig();
    const ending = new AbortController();
    const dir = await mkdtemp(join(tmpdir(), 'pawl-faults-'));
    rig.signal = AbortSignal.any([options.signal, ending.signal]);
    rig.log = options.log;
    let keeps = true;
    try {
      await rig.#start(dir, options);
      const result = await use(rig);
      keeps = rig.violations.length > 0 && !options.mutant;
      return { ...result, violations: rig.violations };
    } finally {
      ending.abort();
      for (const step of rig.#undo.reverse()) await step();
      if (keeps) console.error(`The logs and the data are in ${dir}`);
      else await rm(dir, { recursive: true, force: true });
    }
  }

  violated(kind, detail) {
    this.violations.push({ kind, detail });
  }

  /** Throws once the run is interrupted or over, which ends every loop. */
  async sleep(ms) {
    await pause(ms, AbortSignal.any([this.signal]));
    this.signal.throwIfAborted();
  }

  /** Asks until the answer is truthy, or the time is up. Resolves with the last answer. */
  async until(ask, withinMs) {
    for (const deadline = performance.now() + withinMs; ; await this.sleep(250)) {
      const answer = await ask();
      if (answer || performance.now() > deadline) return answer;
    }
  }

  /** In the database of the destinations, past every proxy. It is repeated until Postgres is back, so it must be safe to repeat. */
  sql = (text, values) => this.#query(this.scratch, text, values);

  /** The same in Pawl's own database. */
  ownSql = (text, values) => this.#query(this.own, text, values);

  async #query(pool, text, values) {
    for (; ; await this.sleep(200)) {
      try {
        return (await pool.query(text, values)).rows;
      } catch (error) {
        if (error instanceof pg.DatabaseError && !/^(57|08|53|40)/.test(error.code)) throw error;
      }
    }
  }

  async #start(dir, { natsNodes = 1, mutant = '', env = {} }) {
    const folder = await Folder.open(dir, () => {});
    this.#undo.push(() => folder.close());
    await this.#startServers(folder, natsNodes);
    this.receiver = await new Receiver().listen();
    this.#undo.push(() => this.receiver.close());
    const shop = await this.#link(folder, 'shop', this.postgres.scratchUrl);
    const crm = await this.#link(folder, 'crm', this.receiver.url);
    await this.#startServices(folder, { PAWL_STREAM_REPLICAS: natsNodes, FAULTS_MUTANT: mutant, ...env });
    const urls = ['intake-0', 'intake-1'].map((name) => this.services.get(name).url);
    this.api = new Api(this, urls, this.#token);
    await this.api.apply([
      { kind: 'connection', name: 'shop', type: 'postgres', url: shop },
      { kind: 'connection', name: 'crm', type: 'http', url: crm, timeout: '5s' },
    ]);
  }

  async #startServers(folder, natsNodes) {
    const programs = await ensurePrograms(console.error, this.signal);
    this.postgres = await postgresIn(folder, programs);
    this.nats = await natsIn(folder, programs, natsNodes);
    const servers = [this.postgres, ...this.nats];
    this.#undo.push(() =>
      Promise.all(servers.map((server) => server.end(server === this.postgres ? 'SIGQUIT' : 'SIGKILL'))),
    );
    await Promise.all(servers.map((server) => server.start()));
    await this.postgres.provision();
    [this.own, this.scratch] = [this.postgres.pawlUrl, this.postgres.scratchUrl].map((connectionString) =>
      new pg.Pool({ connectionString, application_name: 'harness' })
        .on('error', () => {})
        .on('connect', (client) => client.on('error', () => {})),
    );
    this.#undo.push(() => Promise.all([this.own.end(), this.scratch.end()]));
    await installClock(this.ownSql);
  }

  async #startServices(folder, env) {
    const key = randomUUID();
    for (const name of REPLICAS) {
      const settings = {
        PAWL_DATABASE_URL: `${await this.#link(folder, `${name}>postgres`, this.postgres.pawlUrl)}?application_name=pawl:${name}`,
        PAWL_NATS_URL: await this.#link(folder, `${name}>nats`, ...this.nats.map(({ url }) => url)),
        PAWL_PORT: await folder.portFor(name),
        PAWL_SECRET_KEY: key,
        PAWL_BOOTSTRAP_TOKEN: this.#token,
      };
      this.services.set(name, new Service(name.split('-')[0], { ...settings, ...env }, FLAGS));
    }
    this.#undo.push(async () => {
      for (const [name, service] of this.services) {
        await service.kill();
        await writeFile(folder.logPath(name), service.output.join('\n'));
      }
    });
    await Promise.all([...this.services.values()].map((service) => service.start()));
  }

  /** Puts a proxy in front of each target, and resolves with their URLs. */
  async #link(folder, name, ...targets) {
    const proxies = [];
    for (const target of targets) proxies.push(await new Proxy(target, await folder.ports.reserveAny()).up());
    this.links.set(name, proxies);
    this.#undo.push(() => Promise.all(proxies.map((proxy) => proxy.down())));
    return proxies.map(({ url }) => url).join();
  }

  /** For a look into JetStream, while it is up. */
  async withBus(look) {
    const bus = await Bus.open(this.nats.map(({ url }) => url).join(), 'harness');
    return look(bus).finally(() => bus.close());
  }
}
