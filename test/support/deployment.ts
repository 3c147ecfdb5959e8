import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect } from '@nats-io/transport-node';
import pg from 'pg';
import { expect, onTestFinished, vi } from 'vitest';
import { Client } from '#client/client';
import { PortReservations } from '#local/ports';
import { postgresSpawnOptions, postgresUser } from '#local/postgres-user';
import { ensurePrograms } from '#local/programs';
import { runProgram } from '#local/run-program';
import { Service } from './service.js';
import { range } from './syncs.js';
import { inProject } from './use-cli.js';

/**
 * Runs what a deployment describes as processes on loopback, for one test. Its addresses and mounts are replaced by
 * free ports and temporary folders, and nothing else is changed.
 */
export class Deployment {
  dir = fs.mkdtempSync(join(tmpdir(), 'pawl-deployment-'));
  #ports = new PortReservations();
  #replacements = new Map();
  #endings = [];

  constructor() {
    // As root, Postgres runs as another user.
    fs.chmodSync(this.dir, 0o755);
    onTestFinished(async () => {
      for (const end of this.#endings.reverse()) await end();
      this.#ports.release();
      fs.rmSync(this.dir, { recursive: true });
    });
  }

  async makeSecrets() {
    const file = join(this.dir, 'secrets.env');
    await runProgram(inProject('deploy/make-secrets'), [file]);
    const lines = fs.readFileSync(file, 'utf8').trim().split('\n');
    return { file, secrets: Object.fromEntries(lines.map((line) => line.split('='))) };
  }

  /** A free port, which stands for `address` from now on. */
  async port(address?) {
    const port = await this.#ports.reserveAny();
    if (address) this.replace(address, `localhost:${port}`);
    return port;
  }

  replace(from, to) {
    this.#replacements.set(from, to);
  }

  translate(text) {
    return [...this.#replacements].reduce((result, [from, to]) => result.replaceAll(from, to), text);
  }

  translateAll(variables) {
    const given = Object.entries(variables).filter(([, value]) => value !== null);
    return Object.fromEntries(given.map(([name, value]) => [name, this.translate(value)]));
  }

  async service([command, name], variables) {
    expect(command).toBe('serve');
    const service = new Service(name, this.translateAll(variables));
    this.#endings.push(() => service.kill());
    return service.start();
  }

  async nats(args, variables, monitorPort) {
    const { path } = (await ensurePrograms(() => {})).nats;
    const server = this.#spawn(path, [...args, '--addr', '127.0.0.1'], { env: this.translateAll(variables) });
    await server.until(async () =>
      expect((await fetch(`http://127.0.0.1:${monitorPort}/healthz`)).ok).toBe(true),
    );
    return server;
  }

  /** As the official image starts: one user, with a password and a database of that name. */
  async postgres({ user, password, port, args = [], files = {} }) {
    const { bin, libraryPath } = (await ensurePrograms(() => {})).postgres;
    const home = join(this.dir, 'postgres');
    const options = { ...postgresSpawnOptions(libraryPath), cwd: home };
    const own = (path) => postgresUser() && fs.chownSync(path, postgresUser().uid, postgresUser().gid);
    const write = (name, text) => {
      fs.writeFileSync(join(home, name), text, { mode: 0o600 });
      own(join(home, name));
    };
    fs.mkdirSync(home);
    own(home);
    write('password', password);
    const init = [
      '-D',
      'data',
      '-U',
      user,
      '--pwfile=password',
      '--auth=scram-sha-256',
      '-E',
      'UTF8',
      '--no-sync',
    ];
    await runProgram(join(bin, 'initdb'), [...init, '--locale=C'], options);
    for (const [name, text] of Object.entries(files)) write(`data/${name}`, text);
    const address = ['-D', 'data', '-h', '127.0.0.1', '-p', String(port), '-k', ''];
    const server = this.#spawn(join(bin, 'postgres'), [...address, ...args], options);
    const ssl = 'server.crt' in files && { ca: files['server.crt'] };
    await server.until(async () => {
      const admin = new pg.Client({ host: 'localhost', port, user, password, ssl, database: 'postgres' });
      await admin.connect();
      await admin.query(`create database ${user}`).finally(() => admin.end());
    });
  }

  #spawn(path, args, options) {
    const child = spawn(path, args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
    const exited = once(child, 'close');
    let output = '';
    child.stderr.on('data', (text) => (output += text));
    const end = (signal = 'SIGINT') => (child.kill(signal), exited);
    this.#endings.push(end);
    const until = (isUp) =>
      Promise.race([
        vi.waitFor(isUp, { timeout: 60_000, interval: 100 }),
        exited.then(() => Promise.reject(new Error(`${path} ended:\n${output}`))),
      ]);
    return { end, until };
  }
}

/** A client of NATS, as any program would connect. */
export async function natsClient(port, user, pass, options = {}) {
  const nats = await connect({ servers: `localhost:${port}`, user, pass, ...options });
  onTestFinished(() => nats.close());
  return nats;
}

/** Applies a sync from the thread `orders`, which NATS clients may publish to, into a file in `folder`. */
export async function installSync(url, token, folder) {
  const client = new Client({ url, token });
  await client.apply([
    { kind: 'connection', name: 'files', type: 'directory', path: folder },
    { kind: 'thread', name: 'orders', nats: true },
    {
      kind: 'sync',
      name: 'orders',
      source: { port: 'thread', config: { thread: 'orders' } },
      sink: { port: 'file.rows', config: { connection: 'files', path: 'orders.jsonl', format: 'jsonl' } },
    },
  ]);
  const written = () => fs.readFileSync(join(folder, 'orders.jsonl'), 'utf8').trim().split('\n');
  return {
    client,
    arrived: (count) =>
      expect.poll(() => [...new Set(written().map((line) => JSON.parse(line).n))]).toEqual(range(count)),
  };
}
