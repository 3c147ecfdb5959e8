import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, afterEach, beforeAll, expect, onTestFinished } from 'vitest';
import { Bus } from '#bus/bus';
import { Client } from '#client/client';
import { ensurePrograms } from '#local/programs';
import { startServers } from '#local/servers';
import { Service } from './service.js';

const SECRET_KEY = 'a-secret-key-for-tests-0123456789abcdef';

/** Real Postgres and NATS servers and the four services, with what a test needs to drive and inspect them. */
export class System {
  token = `token-${randomUUID()}`;
  dir;
  servers;
  /** A connection in the services' own NATS account. */
  bus;
  intake;
  dispatcher;
  sink;
  workers = [];
  #services = [];
  #scratch;
  #own;
  #names = 0;

  async start(workers = 1) {
    this.dir = await mkdtemp(join(tmpdir(), 'pawl-test-'));
    this.servers = await startServers({ dir: this.dir, programs: await ensurePrograms(() => {}) });
    this.bus = await Bus.open(this.servers.serviceNatsUrl, 'test');
    this.#scratch = new pg.Pool({ connectionString: this.servers.scratchDatabaseUrl }).on('error', () => {});
    this.#own = new pg.Pool({ connectionString: this.servers.databaseUrl }).on('error', () => {});
    [this.intake, this.dispatcher, this.sink] = ['intake', 'dispatcher', 'sink'].map((name) =>
      this.service(name),
    );
    this.workers = Array.from({ length: workers }, () => this.service('worker'));
    await this.revive();
  }

  /** Another replica, not yet started. It ends with the system. */
  service(name, env = {}) {
    const service = new Service(name, {
      PAWL_DATABASE_URL: this.servers.databaseUrl,
      PAWL_NATS_URL: this.servers.serviceNatsUrl,
      PAWL_SECRET_KEY: name === 'dispatcher' ? '' : SECRET_KEY,
      PAWL_BOOTSTRAP_TOKEN: this.token,
      // A zone far from UTC shows any dependence on the host's.
      TZ: 'Pacific/Chatham',
      ...env,
    });
    this.#services.push(service);
    return service;
  }

  /** Starts another replica, which ends with the test. */
  replica(name, env = {}) {
    const service = this.service(name, env);
    onTestFinished(() => service.kill());
    return service.start();
  }

  /** Until the test ends, the only worker is one with a single slot. */
  async onOneSlot() {
    await Promise.all(this.workers.map((worker) => worker.kill()));
    await this.replica('worker', { PAWL_WORKER_SLOTS: '1' });
  }

  /** The services that every test begins with. */
  get standard() {
    return [this.intake, this.dispatcher, this.sink, ...this.workers];
  }

  killStandard() {
    return Promise.all(this.standard.map((service) => service.kill()));
  }

  /** Thaws and restarts whichever of the standard services a test has frozen or killed. */
  async revive() {
    for (const service of this.standard) if (service.isRunning) service.thaw();
    await Promise.all(this.standard.map((service) => service.start()));
  }

  async stop() {
    await Promise.all(this.#services.map((service) => service.kill()));
    await Promise.all([this.#scratch?.end(), this.#own?.end(), this.bus?.close()]);
    await this.servers?.stop();
    await rm(this.dir, { recursive: true, force: true });
  }

  /** In the shape of `env.json`. */
  get env() {
    const { clientNatsUrl: nats_url, scratchDatabaseUrl: database_url } = this.servers;
    return { api_url: this.intake.url, token: this.token, nats_url, database_url };
  }

  get client() {
    return new Client({ url: this.intake.url, token: this.token });
  }

  get output() {
    return this.#services.flatMap((service) => service.output).join('\n');
  }

  /** A name that no other test of this system uses. It suits a table too. */
  name(prefix = 'n') {
    return `${prefix}_${++this.#names}`;
  }

  /** A raw request. A string or buffer is sent as it is, anything else as JSON. */
  async http(method, path, body?, headers = {}) {
    const response = await fetch(`${this.intake.url}/api/v1${path}`, {
      method,
      headers: { authorization: `Bearer ${this.token}`, ...headers },
      body: typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, text, body: JSON.parse(text) };
  }

  /** A query in the scratch database, where the destinations are. */
  async sql(text, values?) {
    return (await this.#scratch.query(text, values)).rows;
  }

  /** A session in the scratch database, for holding locks. The caller releases it. */
  session() {
    return this.#scratch.connect();
  }

  /** A query in Pawl's own database. */
  async ownSql(text, values?) {
    return (await this.#own.query(text, values)).rows;
  }

  /** As `session`, in Pawl's own database. */
  ownSession() {
    return this.#own.connect();
  }

  /** The bodies of a stream's messages on a subject, as text. */
  async streamMessages(stream, subject = '>') {
    const bodies = [];
    for (let seq = 1; ; seq++) {
      const message = await this.bus.manager.streams.getMessage(stream, { seq, next_by_subj: subject });
      if (!message) return bodies;
      bodies.push(message.string());
      seq = message.seq;
    }
  }

  command(automation, command, input = {}, request_id = randomUUID()) {
    return this.client.command(automation, { command, input, request_id });
  }

  /** The status, with the main drive's fields lifted to the top. */
  async status(automation) {
    const status = await this.client.status(automation);
    return { ...status.drives[0], ...status };
  }

  async ledger(automation, query = {}) {
    return (await this.client.ledger(automation, { limit: 1000, ...query })).items;
  }

  /** Waits until the status has these values. */
  async until(automation, expected, timeout = 30_000) {
    await expect.poll(() => this.status(automation), { timeout }).toMatchObject(expected);
    return this.status(automation);
  }

  /** Waits until everything is read and nothing but `dead` items is left. */
  drained(automation, dead = 0, timeout = 30_000) {
    const ledger = { retrying: 0, waiting: 0, uncertain: 0, dead };
    return this.until(automation, { phase: 'active', lag: 0, ledger }, timeout);
  }
}

/** One system for the tests of a file. */
export function useSystem({ workers = 1 } = {}) {
  const system = new System();
  beforeAll(() => system.start(workers));
  afterEach(({ task }) => {
    const complaints = system.output.split('\n').filter((line) => !line.includes('"level":"info"'));
    if (task.result?.state === 'fail') console.error(complaints.slice(-5).join('\n'));
    return system.revive();
  });
  afterAll(() => system.stop());
  return system;
}
