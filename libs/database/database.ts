import { hash } from 'node:crypto';
import pg from 'pg';
import { DataSource, type EntityManager, type EntitySchema } from 'typeorm';
import type { PostgresDriver } from 'typeorm/driver/postgres/PostgresDriver.js';
import { migrate, MIGRATIONS } from './migrate.js';
import { type Queryable, type Statement, statement } from './statement.js';
import { Watchdog } from './watchdog.js';

export interface Transaction extends Queryable {
  entities: EntityManager;
}

/** Every `bigint` here is a counter or a sequence, far below 2^53. */
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);

const ignore = () => {};

/*
 * A frozen process keeps its locks, and no time-out fires while Postgres waits in mid-statement to read
 * from it or write to it. So a session of Pawl's that has written, and has kept Postgres waiting, is ended.
 */
const END_STALE_HOLDERS = statement<{ pid: number }>(
  'end-stale-holders',
  `select pid, pg_terminate_backend(pid) from pg_stat_activity
   where datname = current_database() and usename = current_user and application_name like 'pawl:%'
     and backend_xid is not null and wait_event_type = 'Client'
     and state_change < clock_timestamp() - interval '4 seconds'`,
);

const MIGRATED = statement<{ name: string }>('migrated', 'select name from pawl.migrations');

/** Pawl's own Postgres. */
export class Database implements Queryable {
  readonly #source: DataSource;
  readonly #pool: pg.Pool;
  readonly #indexedPool: pg.Pool;

  private constructor(source: DataSource) {
    this.#source = source;
    this.#pool = (source.driver as PostgresDriver).master as pg.Pool;
    const { options } = this.#pool;
    this.#indexedPool = new pg.Pool({
      ...options,
      password: options.password,
      max: 3,
      options: `${options.options} -c enable_seqscan=off -c plan_cache_mode=force_generic_plan`,
    }).on('error', ignore);
  }

  static async open(url: string, service: string, entities: EntitySchema[]): Promise<Database> {
    const { onConnect } = new Watchdog({ connectionString: url, application_name: `pawl:${service}` }, true);
    const source = new DataSource({
      type: 'postgres',
      driver: pg,
      url,
      schema: 'pawl',
      entities,
      migrations: MIGRATIONS,
      applicationName: `pawl:${service}`,
      installExtensions: false,
      poolSize: 10,
      connectTimeoutMS: 10_000,
      // The query in progress is rejected too, and the pool replaces the connection.
      poolErrorHandler: ignore,
      extra: {
        types,
        onConnect,
        keepAlive: true,
        idleTimeoutMillis: 60_000,
        lock_timeout: 10_000,
        statement_timeout: 120_000,
        idle_in_transaction_session_timeout: 30_000,
        // The pool closes its idle connections sooner, so only one that it has lost meets this time-out.
        options: '-c jit=off -c idle_session_timeout=90s',
      },
    });
    await source.initialize();
    try {
      await migrate(source);
    } catch (error) {
      await source.destroy();
      throw error;
    }
    return new Database(source);
  }

  get entities(): EntityManager {
    return this.#source.manager;
  }

  query<Row>(sql: Statement<Row>, values?: readonly unknown[]): Promise<Row[]> {
    if (!sql.isIndexed) return run(this.#pool, sql, values);
    return run(this.#indexedPool, statement<Row>(hash('sha1', sql.text), sql.text), values);
  }

  transaction<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    return this.#source.transaction(async (entities) => {
      const client = (await entities.queryRunner!.connect()) as pg.PoolClient;
      return work({ entities, query: (sql, values) => run(client, sql, values) });
    });
  }

  /** False after a newer Pawl has migrated the database, or an older backup has replaced it. */
  async hasKnownSchema(): Promise<boolean> {
    const names = (await this.query(MIGRATED)).map(({ name }) => name);
    return names.length === MIGRATIONS.length && MIGRATIONS.every(({ name }) => names.includes(name));
  }

  /** Frees the locks of frozen services, and says how many sessions it ended. */
  async endStaleHolders(): Promise<number> {
    return (await this.query(END_STALE_HOLDERS)).length;
  }

  async close(): Promise<void> {
    await Promise.all([this.#source.destroy(), this.#indexedPool.end()]);
  }
}

async function run<Row>(on: pg.Pool | pg.PoolClient, sql: Statement<Row>, values: readonly unknown[] = []) {
  const { rows } = await on.query({ name: sql.name, text: sql.text, values: [...values] });
  return rows as Row[];
}
