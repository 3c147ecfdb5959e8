import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import type { DevEnv } from '#local/dev-env';
import { birthOf } from '#local/processes';
import { ensurePrograms } from '#local/programs';
import { Roster } from '#local/roster';
import { startServers } from '#local/servers';
import { CLI } from '../support/service.js';

const root = fs.mkdtempSync(join(tmpdir(), 'pawl-dev-'));
afterAll(() => fs.rmSync(root, { recursive: true }));

/** One `pawl dev`, leading its own process group as it would in a terminal. */
class Dev {
  readonly pid: number;
  readonly exited: Promise<unknown>;
  stdout = '';
  stderr = '';
  private readonly child;

  constructor(
    readonly dir: string,
    args: string[] = ['--port', '0'],
    env: NodeJS.ProcessEnv = {},
  ) {
    const options = { detached: true, env: { ...process.env, NO_COLOR: '1', ...env } };
    this.child = spawn(process.execPath, [CLI, 'dev', '--dir', dir, ...args], options);
    this.pid = this.child.pid!;
    this.child.stdout.on('data', (text) => (this.stdout += text));
    this.child.stderr.on('data', (text) => (this.stderr += text));
    this.exited = once(this.child, 'close').then(([code]) => code);
  }

  async ready(): Promise<DevEnv> {
    if (!this.stdout) await Promise.race([once(this.child.stdout, 'data'), this.exited]);
    if (!this.stdout) throw new Error(`pawl dev did not start:\n${this.stderr}`);
    return this.env();
  }

  env(): DevEnv {
    return JSON.parse(fs.readFileSync(join(this.dir, 'env.json'), 'utf8'));
  }

  /** The process ids of its servers and services, by name. */
  pids(): Record<string, number> {
    const living = new Roster(join(this.dir, 'run', 'processes')).living();
    return Object.fromEntries(living.map(({ name, pid }) => [name, pid]));
  }

  stop(): Promise<unknown> {
    this.child.kill('SIGTERM');
    return this.exited;
  }
}

const started: Dev[] = [];
afterEach(() => Promise.all(started.splice(0).map((dev) => dev.stop())));

function start(name: string, args?: string[], env?: NodeJS.ProcessEnv): Dev {
  const dev = new Dev(join(root, name), args, env);
  started.push(dev);
  return dev;
}

const survivors = (pids: Record<string, number>) => Object.entries(pids).filter(([, pid]) => birthOf(pid));

async function isHealthy({ services }: DevEnv): Promise<boolean> {
  const answers = await Promise.all(
    services.map(({ url }) => fetch(`${url}/health/ready`).catch(() => null)),
  );
  return answers.every((answer) => answer?.ok);
}

async function query({ database_url }: DevEnv, text: string): Promise<unknown[]> {
  const client = new pg.Client(database_url).on('error', () => {});
  await client.connect();
  return (await client.query({ text, rowMode: 'array' }).finally(() => client.end())).rows.flat();
}

describe('while it runs', () => {
  let dev: Dev;
  let env: DevEnv;
  beforeAll(async () => {
    dev = new Dev(join(root, 'running'), ['--port', '0', '--workers', '2']);
    env = await dev.ready();
  });
  afterAll(() => dev.stop());

  it('has every service ready in a process of its own', async () => {
    expect(env.services.map(({ name }) => name)).toEqual([
      'intake',
      'dispatcher',
      'worker',
      'worker',
      'sink',
    ]);
    expect(new Set(env.services.map(({ pid }) => pid)).size).toBe(5);
    expect(await isHealthy(env)).toBe(true);
  });

  it('hands out a token that the API accepts', async () => {
    const statusFor = async (token: string) =>
      (await fetch(`${env.api_url}/api/v1/automations`, { headers: { authorization: `Bearer ${token}` } }))
        .status;
    expect([await statusFor(env.token), await statusFor('wrong')]).toEqual([200, 401]);
  });

  it('keeps its secrets from the terminal, other users and git', () => {
    for (const secret of [env.token, new URL(env.nats_url).password, new URL(env.database_url).password]) {
      expect(dev.stdout + dev.stderr).not.toContain(secret);
    }
    for (const file of ['env.json', 'state.json', 'nats/nats.conf']) {
      expect(fs.statSync(join(dev.dir, file)).mode & 0o777).toBe(0o600);
    }
    execFileSync('git', ['init', '--quiet', dev.dir]);
    expect(String(execFileSync('git', ['-C', dev.dir, 'status', '--porcelain']))).toBe('');
  });

  it.runIf(process.platform === 'linux')('gives the secret key to every service but the dispatcher', () => {
    const holders = env.services.filter(({ pid }) =>
      fs.readFileSync(`/proc/${pid}/environ`).includes('PAWL_SECRET_KEY='),
    );
    expect(holders.map(({ name }) => name)).toEqual(['intake', 'worker', 'worker', 'sink']);
  });

  it('refuses a second start in the same folder, and is not disturbed by it', async () => {
    const second = start('running');
    expect(await second.exited).toBe(1);
    expect(second.stderr).toContain(`already running in ${dev.dir} (process ${dev.pid})`);
    expect(await isHealthy(dev.env())).toBe(true);
  });

  it('runs beside another, which answers --json with one document', async () => {
    const other = start('beside', ['--port', '0', '--json']);
    const { api_url, token, services } = await other.ready();
    expect(token).not.toBe(env.token);
    expect(await other.stop()).toBe(0);
    expect(JSON.parse(other.stdout)).toMatchObject({ api_url, services });
    expect(other.stdout).not.toContain(token);
    expect(await isHealthy(env)).toBe(true);
  });

  it('restarts a killed service on its port, and updates env.json', async () => {
    const killed = env.services[3]!;
    process.kill(killed.pid, 'SIGKILL');
    await expect.poll(() => dev.env().services[3]?.pid).not.toBe(killed.pid);
    expect(dev.env().services[3]).toEqual({ ...killed, pid: dev.pids()['worker-2'] });
    await expect.poll(() => isHealthy(env)).toBe(true);
    expect(dev.stderr).toContain('worker-2 was ended by SIGKILL');
  });

  it('restarts killed servers, even with a query still running', async () => {
    const endless = query(env, 'DO $$ BEGIN LOOP END LOOP; END $$').catch(() => 'ended');
    const running = "SELECT 1 FROM pg_stat_activity WHERE query LIKE 'DO %'";
    await expect.poll(() => query(env, running)).toEqual([1]);
    const before = dev.pids();
    for (const name of ['postgres', 'nats']) process.kill(before[name]!, 'SIGKILL');
    expect(await endless).toBe('ended');
    await expect.poll(() => query(env, 'SELECT 1')).toEqual([1]);
    await expect.poll(() => dev.pids().nats ?? before.nats).not.toBe(before.nats);
    await expect.poll(() => isHealthy(env)).toBe(true);
  });
});

describe('between starts', () => {
  it('stops in order on Ctrl-C, even a frozen service, and keeps data, token and ports', async () => {
    const first = start('kept');
    const env = await first.ready();
    await query(env, 'CREATE TABLE notes AS SELECT 7 AS id');
    const pids = first.pids();
    process.kill(pids.worker!, 'SIGSTOP');
    process.kill(-first.pid, 'SIGINT');
    expect(await first.exited).toBe(0);
    expect(survivors(pids)).toEqual([]);
    expect(first.stderr).not.toMatch(/restarting|was killed/);
    expect(fs.existsSync(join(first.dir, 'env.json'))).toBe(false);

    const again = await start('kept').ready();
    const withoutPids = { ...env, services: env.services.map(({ name, url }) => ({ name, url })) };
    expect(again).toMatchObject(withoutPids);
    expect(await query(again, 'SELECT id FROM notes')).toEqual([7]);
  });

  it('leaves nothing running when only the supervisor is killed', async () => {
    const dev = start('kept');
    await dev.ready();
    const pids = dev.pids();
    expect(survivors(pids)).not.toEqual([]);
    process.kill(dev.pid, 'SIGKILL');
    await expect.poll(() => survivors(pids)).toEqual([]);
    await expect.poll(() => fs.existsSync(join(dev.dir, 'env.json'))).toBe(false);
  });

  it.each(['SIGKILL', 'SIGSTOP'])(
    'starts cleanly after a kill -9 that left its processes at %s',
    async (signal) => {
      const first = start(signal);
      const env = await first.ready();
      await query(env, 'CREATE TABLE notes AS SELECT 7 AS id');
      const pids = first.pids();
      process.kill(first.pid, 'SIGSTOP');
      for (const pid of Object.values(pids)) process.kill(pid, signal);
      process.kill(first.pid, 'SIGKILL');
      await first.exited;

      const again = await start(signal).ready();
      expect(survivors(pids)).toEqual([]);
      expect(again.api_url).toBe(env.api_url);
      expect(await query(again, 'SELECT id FROM notes')).toEqual([7]);
    },
  );

  it('stops cleanly when interrupted during its first start', async () => {
    const dev = start('interrupted');
    await expect.poll(() => dev.stderr).toContain('Creating the database');
    expect(await dev.stop()).toBe(0);
    expect(dev.pids()).toEqual({});
    expect(await isHealthy(await start('interrupted').ready())).toBe(true);
  });
});

describe('a start that cannot work', () => {
  it('names a busy port', async () => {
    const occupant = createServer().listen(0, '127.0.0.1');
    await once(occupant, 'listening');
    const { port } = occupant.address() as AddressInfo;
    const dev = start('busy', ['--port', String(port)]);
    expect(await dev.exited.finally(() => occupant.close())).toBe(1);
    expect(dev.stderr).toContain(`Port ${port} is already in use`);
  });

  it('names the Postgres version that made the data', async () => {
    const dir = join(root, 'older');
    fs.mkdirSync(dir);
    const servers = await startServers({ dir, programs: await ensurePrograms(() => {}) });
    await servers.stop();
    fs.writeFileSync(join(dir, 'postgres', 'data', 'PG_VERSION'), '13\n');

    const dev = start('older');
    expect(await dev.exited).toBe(1);
    expect(dev.stderr).toMatch(/made by Postgres 13.*PAWL_POSTGRES_BIN/);
  });

  it('quotes a service that dies, and leaves nothing running', async () => {
    const preload = join(root, 'break-sink.cjs');
    fs.writeFileSync(preload, "if (process.argv.includes('sink')) throw new Error('no room');");
    const dev = start('broken', undefined, { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` });
    expect(await dev.exited).toBe(1);
    expect(dev.stderr).toMatch(/sink exited with code 1 before it was ready[^]*no room[^]*sink\.log/);
    expect(dev.pids()).toEqual({});
  });
});
