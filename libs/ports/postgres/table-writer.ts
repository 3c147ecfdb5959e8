import { hash } from 'node:crypto';
import pg from 'pg';
import type { PostgresClient } from '#connections/postgres';
import { joinToBytes } from '#delivery/domain/join-to-bytes';
import { DELIVERED, type Outcome } from '#plugin/outcome';
import type { Writable, WriteCall, WriteItem } from '#plugin/sink';
import { applyInOrder } from './apply-in-order.js';
import { type Change, ChangeMaker, collapse, type Shape } from './changes.js';
import { assertFit } from './config.js';
import { checkFit } from './fit.js';
import { isRowFault } from './row-fault.js';
import { describeTable, type Mode, signatureSql, tableSql } from './table.js';

/** How long a page waits for a locked row before the rows are tried apart. */
const ROW_LOCK_WAIT = '250ms';
const TABLE_LOCK_WAIT = '5s';
const BULK_ROWS = 1000;
/** Past this many round trips, applying the changes in order inside the server is faster. */
const MOST_STATEMENTS = 64;

/** Writes each page to one table, in one transaction. */
export class TableWriter implements Writable {
  #maker: ChangeMaker | undefined;
  /** Bad rows come in runs of pages, and then a set-based attempt would only be wasted. */
  #expectsBadRows = false;
  /** In a backfill every row is new, and a plain insert takes a quarter less time than an upsert. */
  readonly #allNew = new Guess();

  constructor(
    private readonly client: PostgresClient,
    private readonly table: string,
    private readonly key: readonly string[],
    private readonly fields: readonly string[] | null,
    private readonly mode: Mode,
  ) {}

  write(items: readonly WriteItem[], call: WriteCall): Promise<Outcome[]> {
    return this.client.session(call.timeLeftMs(), async (session) => {
      try {
        const maker = await this.#begin(session, call);
        const outcomes = await this.#apply(session, maker, items);
        await session.query('commit');
        return outcomes;
      } catch (error) {
        // The table may have changed in a way that its signature does not show, such as a dropped index.
        this.#maker = undefined;
        throw error;
      }
    });
  }

  /**
   * The fence. A transaction holds its drive's advisory lock and only then checks that its round is current.
   * So a stale round either commits before the newer one begins, or finds itself overtaken and writes nothing.
   * Unlike a table of epochs, this needs no object and no privilege in the destination.
   */
  async #begin(session: pg.ClientBase, call: WriteCall): Promise<ChangeMaker> {
    const digest = hash('sha1', call.lane, 'buffer');
    const [high, low] = [digest.readUInt32BE(0) >>> 1, digest.readUInt32BE(4) >>> 1];
    const relation = `to_regclass(${pg.escapeLiteral(tableSql(this.table))})`;
    const results = await session.query(`
      begin isolation level read committed;
      set local timezone = 'UTC0';
      set local statement_timeout = ${Math.max(1, Math.ceil(call.timeLeftMs()))};
      set local idle_in_transaction_session_timeout = '10s';
      set local lock_timeout = '${TABLE_LOCK_WAIT}';
      set constraints all immediate;
      select pg_try_advisory_xact_lock(${high}, ${low}) as locked, ${signatureSql(relation)} as signature`);
    const { locked, signature } = (
      results as unknown as pg.QueryResult<{ locked: boolean; signature: string | null }>[]
    ).at(-1)!.rows[0]!;
    await call.fence();
    if (!locked) {
      // This round is current, so the holder is stale, and may be frozen with rows locked.
      await session.query(`
        select pg_terminate_backend(pid) from pg_locks
        where locktype = 'advisory' and granted and (classid, objid, objsubid) = (${high}, ${low}, 2);
        select pg_advisory_xact_lock(${high}, ${low})`);
      await call.fence();
    }
    if (this.#maker?.table.signature === signature) return this.#maker;
    const table = await describeTable(session, this.table, this.client.name);
    assertFit(checkFit(table, this.key, this.fields, this.mode));
    return (this.#maker = new ChangeMaker(table, this.key, this.mode));
  }

  async #apply(session: pg.ClientBase, maker: ChangeMaker, items: readonly WriteItem[]): Promise<Outcome[]> {
    // With the table's lock taken first, a later lock time-out is a row's and not the table's.
    const ready = session.query(`
      lock table ${maker.table.sql} in row exclusive mode;
      set local lock_timeout = '${ROW_LOCK_WAIT}';
      savepoint page`);
    ready.catch(() => {});
    const changes: Change[] = [];
    const outcomes = items.map((item, index) => {
      const change = maker.toChange(item, index);
      if ('status' in change) return change;
      changes.push(change);
      return DELIVERED;
    });
    await ready;
    if (changes.length === 0) return outcomes;
    if (!this.#expectsBadRows && (await this.#applyAsSets(session, collapse(changes, this.mode))))
      return outcomes;
    const failures = await applyInOrder(session, changes, maker.table);
    this.#expectsBadRows = failures.size > 0;
    for (const [{ index }, outcome] of failures) outcomes[index] = outcome;
    return outcomes;
  }

  /** False, with nothing applied, if any row was refused or the sets are too many. */
  async #applyAsSets(session: pg.ClientBase, sets: [Shape, string[]][]): Promise<boolean> {
    if (sets.length > MOST_STATEMENTS) return false;
    const statements = sets.map(([shape, rows]) => ({
      shape,
      count: rows.length,
      json: joinToBytes(rows, ',', '[', ']'),
    }));
    const attempt = async (sqlOf: (shape: Shape) => Shape['sql']) => {
      try {
        for (const { shape, json } of statements) await session.query(sqlOf(shape)('$1'), [json]);
        return true;
      } catch (error) {
        if (!(error instanceof pg.DatabaseError) || !isRowFault(error.code ?? '', error.message)) throw error;
        await session.query('rollback to page');
        return false;
      }
    };
    if (
      statements.some(({ shape, count }) => shape.insertSql && count >= BULK_ROWS) &&
      this.#allNew.isWorthTrying()
    ) {
      if (this.#allNew.note(await attempt((shape) => shape.insertSql ?? shape.sql))) return true;
    }
    return attempt((shape) => shape.sql);
  }
}

/** A guess that is left untried for longer each time it proves wrong. */
class Guess {
  #wait = 0;
  #nextWait = 1;

  isWorthTrying(): boolean {
    return this.#wait-- <= 0;
  }

  note(wasRight: boolean): boolean {
    this.#nextWait = wasRight ? Math.max(1, this.#nextWait - 1) : Math.min(1000, 4 * this.#nextWait);
    this.#wait = wasRight ? 0 : this.#nextWait;
    return wasRight;
  }
}
