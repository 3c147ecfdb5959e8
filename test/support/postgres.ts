import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { PostgresClient } from '#connections/postgres';
import { stringifyJson } from '#expression/json';
import { loadState } from '#local/folder-state';
import { ensurePrograms } from '#local/programs';
import { startServers } from '#local/servers';
import { tableSink } from '#ports/postgres/table-sink';

/** A Postgres server without Pawl's services, for the tests of one file to open ports on. */
export function usePostgres() {
  let servers, pool, admin;
  let names = 0;
  const poolOf = (url) => new pg.Pool({ connectionString: url }).on('error', () => {});

  const db = {
    dir: '',
    programs: undefined,
    url: '',
    async start() {
      servers = await startServers({ dir: db.dir, programs: db.programs });
      db.url = servers.scratchDatabaseUrl;
      pool = poolOf(db.url);
      admin = poolOf(db.urlOf('postgres', loadState(db.dir).secrets.postgres_admin));
    },
    async stop() {
      await Promise.all([pool.end(), admin.end()]);
      await servers.stop();
    },
    urlOf: (username, password) => Object.assign(new URL(db.url), { username, password }).href,
    sql: async (text, values?) => (await pool.query(text, values)).rows,
    admin: async (text, values?) => (await admin.query(text, values)).rows,
    async table(columns, rest = '') {
      const name = `t${++names}`;
      await db.sql(`create table ${name} (${columns}) ${rest}`);
      return name;
    },
    /** Runs statements in a transaction, and answers with the function that commits it. */
    async begin(text) {
      const session = await pool.connect();
      let isOpen = true;
      const commit = async () => {
        if (isOpen) await session.query('commit').finally(() => session.release());
        isOpen = false;
      };
      onTestFinished(commit);
      await session.query(`begin; ${text}`);
      return commit;
    },
    /** A port's context. Its client follows the server to a new port. */
    context(url?) {
      const clients = new Map();
      onTestFinished(async () => {
        for (const client of clients.values()) await client.close();
      });
      const connection = () => {
        const at = url ?? db.url;
        if (!clients.has(at)) clients.set(at, new PostgresClient({ name: 'c', url: at }, { scrub: String }));
        return clients.get(at);
      };
      return { connection, reader: randomBytes(8).toString('hex'), fields: null };
    },
    drive: (port, config, url?) => new Drive(port, { connection: 'c', ...config }, db.context(url)),
    /** Writes items, or plain records, through the table sink. */
    write(config, items) {
      const writes = items.map(({ key = 'record', op = 'upsert', payload }, index) => {
        const [body, fields] = [stringifyJson(payload), Object.keys(payload)];
        return { deliveryKey: `${index}`, key, op, body, fields, ref: null, source: null };
      });
      const call = { lane: config.table, timeLeftMs: () => 20_000, fence: async () => {} };
      return tableSink.open({ connection: 'c', ...config }, db.context()).write(writes, call);
    },
  };

  beforeAll(async () => {
    db.dir = await mkdtemp(join(tmpdir(), 'pawl-test-'));
    db.programs = await ensurePrograms(() => {});
    await db.start();
  });
  afterAll(() => db.stop().finally(() => rm(db.dir, { recursive: true, force: true })));
  return db;
}

/** Keeps a cursor and fingerprints as the engine does. Each page comes from a source that is opened anew. */
class Drive {
  cursor = null;
  fingerprints = new Map();

  constructor(
    readonly port,
    readonly config,
    readonly context,
  ) {
    onTestFinished(() => port.retire?.(config, context));
  }

  get slot() {
    return `pawl_${this.context.reader}`;
  }

  check() {
    return this.port.check(this.config, this.context);
  }

  open() {
    return this.port.open(this.config, this.context);
  }

  async page(options = {}, open?) {
    const source = open ?? this.open();
    try {
      const signal = AbortSignal.timeout(30_000);
      const pull = { cursor: this.cursor, limit: 1000, maxBytes: 1 << 20, waitMs: 0, signal, ...options };
      const page = await source.pull(pull);
      this.cursor = JSON.parse(JSON.stringify(page.cursor));
      source.committed?.(this.cursor);
      return { ...page, items: page.items.map((item) => item.load()).filter((item) => this.#isNews(item)) };
    } finally {
      if (!open) await source.close();
    }
  }

  async poll(options = {}, open?) {
    const items = [];
    for (let more = true; more;) {
      const page = await this.page(options, open);
      items.push(...page.items);
      more = page.more;
    }
    return items;
  }

  async keys(options = {}) {
    return (await this.poll(options)).map(({ key }) => key);
  }

  #isNews({ key, op, fingerprint }) {
    if (op === 'delete') this.fingerprints.delete(key);
    if (fingerprint === undefined) return true;
    return this.fingerprints.get(key) !== fingerprint && this.fingerprints.set(key, fingerprint);
  }
}
