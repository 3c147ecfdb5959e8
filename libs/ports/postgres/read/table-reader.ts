import pg from 'pg';
import type { PostgresClient } from '#connections/postgres';
import { signatureSql, tableSql } from '../table.js';
import { assertFit } from '../config.js';
import type { Layout } from '../domain/layout.js';
import { TEXT_SETTINGS } from '../domain/values.js';
import { layoutOf, select, type Selection, type SourceConfig, type Stored } from './selection.js';

/** A read-only transaction, and what was true as it began. */
export interface Reading extends Selection {
  session: pg.ClientBase;
  layout: Layout;
  /** Every transaction before `horizon` had ended, and none from `frontier` on. */
  horizon: number;
  frontier: number;
  /** Changes when the server restarts or is another. */
  server: string;
}

export const FRONTIER = 'pg_snapshot_xmax(pg_current_snapshot())::text::float8';
export const HORIZON = 'pg_snapshot_xmin(pg_current_snapshot())::text::float8';

export function settingsSql(scope: 'local' | 'session', more: Record<string, string> = {}): string {
  return Object.entries({ ...TEXT_SETTINGS, ...more })
    .map(([name, value]) => `set ${scope} ${name} = '${value}';`)
    .join(' ');
}

const BEGIN = `begin isolation level read committed read only; ${settingsSql('local', {
  jit: 'off',
  lock_timeout: '10s',
  statement_timeout: '5min',
  idle_in_transaction_session_timeout: '30s',
})}`;

type Moment = Omit<Reading, keyof Selection | 'session' | 'layout'> & Stored & { signature: string };

/** Lends transactions in which the table keeps its columns, and values have one text. */
export class TableReader {
  #selection: Selection | undefined;

  constructor(
    readonly client: PostgresClient,
    private readonly config: SourceConfig,
  ) {}

  /** Makes the next read look at the catalog again. */
  forget(): void {
    this.#selection = undefined;
  }

  read<T>(signal: AbortSignal, work: (reading: Reading) => Promise<T>): Promise<T> {
    return this.client.reading(signal, async (session) => {
      try {
        await session.query(BEGIN);
        const result = await work(await this.#look(session));
        await session.query('commit');
        return result;
      } catch (error) {
        this.forget();
        throw error;
      }
    });
  }

  async #look(session: pg.ClientBase): Promise<Reading> {
    const selection = (this.#selection ??= await this.#select(session));
    const { relation } = selection;
    const current = `to_regclass(${pg.escapeLiteral(tableSql(this.config.table))})`;
    // The first statement takes the lock that keeps the rest true.
    const results = await session.query(`
      select from ${relation.sql} limit 0;
      with recursive tree (relid, attached) as (
        select inhrelid, xmin::text from pg_inherits where inhparent = ${current}
        union select inhrelid, i.xmin::text from tree join pg_inherits i on inhparent = relid)
      select ${signatureSql(current)} as signature, ${HORIZON} as horizon, ${FRONTIER} as frontier,
        extract(epoch from pg_postmaster_start_time())::text as server,
        md5(concat(pg_relation_filenode(${current}), array_agg(pg_relation_filenode(relid) order by relid))) as storage,
        (select md5(string_agg(xmin::text, ' ' order by attnum)) from pg_attribute where attrelid = ${current}) as altered,
        coalesce(array_agg(relid || '.' || attached order by relid), '{}') as parts
      from tree`);
    const { signature, parts, storage, altered, ...moment } = (
      results as unknown as pg.QueryResult<Moment>[]
    )[1]!.rows[0]!;
    if (signature === relation.signature)
      return { ...selection, ...moment, session, layout: layoutOf(selection, { parts, storage, altered }) };
    this.forget();
    return this.#look(session);
  }

  async #select(session: pg.ClientBase): Promise<Selection> {
    const selection = await select(session, this.config);
    assertFit(selection.findings);
    return selection;
  }
}
