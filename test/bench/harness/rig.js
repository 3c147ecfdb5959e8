import { mkdtemp, rm } from 'node:fs/promises';
import { availableParallelism, cpus, tmpdir, totalmem } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { Client } from '../../../dist/libs/client/client.js';
import { loadState } from '../../../dist/libs/local/folder-state.js';
import { NATS_SERVICE_USER } from '../../../dist/libs/local/nats-config.js';
import { ADMIN_ROLE } from '../../../dist/libs/local/postgres-config.js';
import { startSystem } from '../../../dist/libs/local/system.js';
import { meterFor } from './meter.js';
import { profilerOf, withProfileHook } from './profiler.js';

/**
 * Runs `use` on a throwaway system with default settings. Every side shares its Postgres server, and
 * writes to its scratch database.
 */
export async function withRig({ signal, workers = 1, profile }, use) {
  const dir = await mkdtemp(join(tmpdir(), 'pawl-bench-'));
  let system;
  try {
    const report = (line) => console.error(`  ${line}`);
    system = await withProfileHook(profile, () => startSystem({ dir, port: 0, workers, report, signal }));
    return await attachRig({ dir, env: system.env, owner: process.pid }, { signal, profile }, use);
  } finally {
    await system?.stop();
    await rm(dir, { recursive: true, force: true });
  }
}

/** The same on a running system, which the process `owner` has started. */
export async function attachRig(system, { signal, profile }, use) {
  const { dir, env } = system;
  const undo = [];
  const connect = async (url) => {
    const connection = new pg.Client({ connectionString: String(url) });
    await connection.connect();
    undo.push(() => connection.end());
    return connection;
  };
  try {
    // A checkpoint takes a superuser, and the bare relay takes JetStream. Pawl's side uses neither login.
    const { secrets } = loadState(dir);
    const admin = await connect(signedIn(env.database_url, ADMIN_ROLE, secrets.postgres_admin));
    const started = new Map();
    return await use({
      signal,
      system,
      env,
      dir,
      client: new Client({ url: env.api_url, token: env.token }),
      database: await connect(env.database_url),
      databaseUrl: env.database_url,
      jetStreamUrl: signedIn(env.nats_url, NATS_SERVICE_USER, secrets.nats_service),
      machine: await describeMachine(admin),
      /** Keeps one run's dirty pages and dead rows out of the next, and gives the planner statistics. */
      async settle() {
        await admin.query('VACUUM ANALYZE');
        await admin.query('CHECKPOINT');
      },
      /** What `start` gives, such as a server: started at first use, and stopped with the rig. */
      async shared(start) {
        if (!started.has(start)) {
          started.set(start, await start(this));
          undo.push(() => started.get(start).stop());
        }
        return started.get(start);
      },
      ...meterFor(system, profile && profilerOf(profile, env.services, signal)),
    });
  } finally {
    for (const step of undo.reverse()) await step();
  }
}

function signedIn(address, username, password) {
  return Object.assign(new URL(address), { username, password });
}

async function describeMachine(admin) {
  const { rows } = await admin.query('SHOW server_version');
  return {
    cpu: cpus()[0]?.model,
    cores: availableParallelism(),
    memory_gib: Math.round(totalmem() / 2 ** 30),
    node: process.versions.node,
    postgres: rows[0].server_version.split(' ')[0],
  };
}
