import { join } from 'node:path';
import pg from 'pg';
import type { Folder } from './folder.js';
import { readPostgresLine } from './log-lines.js';
import { LOOPBACK } from './ports.js';
import { PostgresCluster } from './postgres-cluster.js';
import { ADMIN_ROLE, PAWL_ROLE, SCRATCH_ROLE } from './postgres-config.js';
import type { PostgresPrograms } from './programs.js';
import type { Report } from './report.js';
import type { ProcessPlan } from './supervised.js';

export interface PostgresServer {
  plan: ProcessPlan;
  pawlUrl: string;
  scratchUrl: string;
  /** Adds the roles and databases that are missing from the running server. */
  provision(): Promise<void>;
}

/** Creates or checks the folder's Postgres data, and says how to run the server. */
export async function preparePostgres(
  folder: Folder,
  programs: PostgresPrograms,
  report: Report,
): Promise<PostgresServer> {
  const { postgres_admin, postgres_pawl, postgres_scratch } = folder.secrets;
  const cluster = new PostgresCluster(join(folder.dir, 'postgres'), programs);
  if (!cluster.exists()) {
    report(`Creating the database in ${folder.dir}`);
    await cluster.create(postgres_admin);
  }
  cluster.checkUsable();
  await cluster.clearRemains();

  const port = await folder.portFor('postgres');
  const urlOf = (role: string, password: string): string =>
    `postgres://${role}:${password}@${LOOPBACK}:${port}/${role}`;
  const adminUrl = urlOf(ADMIN_ROLE, postgres_admin);
  return {
    pawlUrl: urlOf(PAWL_ROLE, postgres_pawl),
    scratchUrl: urlOf(SCRATCH_ROLE, postgres_scratch),
    plan: {
      name: 'postgres',
      spawn: () => cluster.spawnServer(port),
      cleanUp: () => cluster.clearRemains(),
      isReady: () => connected(adminUrl, () => Promise.resolve(true)),
      readLine: readPostgresLine,
      // SIGTERM would wait for every client to leave, such as an open psql.
      ending: { signal: 'SIGINT', graceMs: 30_000 },
    },
    provision: () =>
      connected(adminUrl, async (admin) => {
        await ensureOwner(admin, PAWL_ROLE, postgres_pawl, 'NOREPLICATION');
        await ensureOwner(admin, SCRATCH_ROLE, postgres_scratch, 'REPLICATION');
      }),
  };
}

/** Each step can be repeated, so a first start that was killed halfway is completed by the next. */
async function ensureOwner(admin: pg.Client, name: string, password: string, rights: string): Promise<void> {
  const role = await admin.query('SELECT FROM pg_roles WHERE rolname = $1', [name]);
  if (!role.rowCount) {
    await admin.query(`CREATE ROLE ${name} LOGIN ${rights} PASSWORD ${admin.escapeLiteral(password)}`);
  }
  const database = await admin.query('SELECT FROM pg_database WHERE datname = $1', [name]);
  if (!database.rowCount) await admin.query(`CREATE DATABASE ${name} OWNER ${name}`);
  await admin.query(`REVOKE ALL ON DATABASE ${name} FROM PUBLIC`);
}

async function connected<T>(url: string, use: (client: pg.Client) => Promise<T>): Promise<T> {
  const client = new pg.Client({ connectionString: url, ssl: false, connectionTimeoutMillis: 10_000 });
  // A lost connection also rejects the call in progress.
  client.on('error', () => undefined);
  try {
    await client.connect();
    return await use(client);
  } finally {
    await client.end();
  }
}
