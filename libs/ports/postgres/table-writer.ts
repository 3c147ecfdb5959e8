import { hash } from 'node:crypto';
import pg from 'pg';
import type { PostgresClient } from '#connections/postgres';
import { Guess } from '#database/guess';
import { DELIVERED, isFinal, type Outcome } from '#plugin/outcome';
import type { Writable, WriteCall, WriteItem } from '#plugin/sink';
import { applyInOrder } from './apply-in-order.js';
import { type Change, ChangeMaker, jsonArray, type Shape } from './changes.js';
import { assertFit } from './config.js';
import { findBroken } from './constraints.js';
import { checkFit } from './fit.js';
import { isRowFault } from './row-fault.js';
import { describeTable, type Mode, signatureSql, tableSql } from './table.js';

/** How long a page waits for a locked row before the rows are tried apart. */
const ROW_LOCK_WAIT = '250ms';
const LONG_LOCK_WAIT = '5s';
/** A failed attempt goes back to here. */
const READY = `set local lock_timeout = '${ROW_LOCK_WAIT}'; savepoint page`;
const SIGNATURE = `select ${signatureSql('to_regclass($1)')} as signature`;
const BULK_ROWS = 900;
const MANY_ROWS = 200;
/** Past this many round trips, applying the changes in order inside the server is faster. */
const MOST_STATEMENTS = 64;

/** Writes each page to one table, in one transaction. */
export class TableWriter implements Writable {
  readonly checksFence = true;
  #maker: ChangeMaker | undefined;
  /** Bad rows come in runs of pages, and then a set-based attempt would only be wasted. */
  #expectsBadRows = false;
  /** In a backfill every row is new, and a plain insert takes a quarter less time than an upsert. */
  readonly #allNew = new Guess();
  /** Bad rows that a query can pick out leave the rest to go as sets, in half the time. */
  readonly #canPickOut = new Guess();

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
    const begun = await session.query(`
      begin isolation level read committed;
      select pg_try_advisory_xact_lock(${high}, ${low}) as locked, set_config('timezone', 'UTC0', true) as zone,
        set_config('statement_timeout', '${Math.max(1, Math.ceil(call.timeLeftMs()))}', true) as statement,
        set_config('idle_in_transaction_session_timeout', '10s', true) as idle;
      set constraints all immediate;
      ${READY}`);
    const { locked } = (begun as unknown as pg.QueryResult<{ locked: boolean }>[])[1]!.rows[0]!;
    const [{ rows }] = await Promise.all([
      session.query<{ signature: string | null }>(this.client.prepared(session, SIGNATURE), [
        tableSql(this.table),
      ]),
      call.fence(),
    ]);
    if (!locked) {
      // This round is current, so the holder is stale, and may be frozen with rows locked.
      await session.query(`
        select pg_terminate_backend(pid) from pg_locks
        where locktype = 'advisory' and granted and (classid, objid, objsubid) = (${high}, ${low}, 2);
        set local lock_timeout = '${LONG_LOCK_WAIT}';
        select pg_advisory_xact_lock(${high}, ${low});
        ${READY}`);
      await call.fence();
    }
    if (this.#maker?.table.signature === rows[0]!.signature) return this.#maker;
    const table = await describeTable(this.client, session, this.table);
    assertFit(checkFit(table, this.key, this.fields, this.mode));
    return (this.#maker = new ChangeMaker(table, this.key, this.mode));
  }

  async #apply(session: pg.ClientBase, maker: ChangeMaker, items: readonly WriteItem[]): Promise<Outcome[]> {
    const changes: Change[] = [];
    const outcomes = items.map((item, index) => {
      const change = maker.toChange(item, index);
      if ('status' in change) return change;
      changes.push(change);
      return DELIVERED;
    });
    if (changes.length === 0) return outcomes;
    if (!this.#expectsBadRows && (await this.#applyAsSets(session, maker.toSets(changes)))) return outcomes;
    // With the table's lock taken first, a later lock time-out is a row's and not the table's.
    await session.query(`
      set local lock_timeout = '${LONG_LOCK_WAIT}';
      lock table ${maker.table.sql} in row exclusive mode;
      ${READY}`);
    const failures =
      (await this.#applyAroundBroken(session, maker, changes)) ??
      (await applyInOrder(session, changes, maker.table));
    this.#expectsBadRows = failures.size > 0;
    for (const [{ index }, outcome] of failures) outcomes[index] = outcome;
    return outcomes;
  }

  /** Null, with nothing applied, unless just the rows that were picked out are refused. */
  async #applyAroundBroken(session: pg.ClientBase, maker: ChangeMaker, changes: Change[]) {
    if (changes.length < MANY_ROWS || maker.table.rewritesRows || !this.#canPickOut.isWorthTrying())
      return null;
    let failures = new Map<Change, Outcome>();
    const isRight = await attempt(session, async () => {
      const broken = await findBroken(session, maker.table, changes);
      const rest = maker.toSets(changes.filter((change) => !broken.has(change)));
      if (!(await this.#applyAsSets(session, rest))) return false;
      // Postgres has the last word on each, and says what is wrong with it.
      if (broken.size > 0) failures = await applyInOrder(session, [...broken], maker.table);
      return failures.size === broken.size && failures.values().every(isFinal);
    });
    return this.#canPickOut.note(isRight) ? failures : null;
  }

  /** False, with nothing applied, if any row was refused or the sets are too many. */
  async #applyAsSets(session: pg.ClientBase, sets: [Shape, string[]][]): Promise<boolean> {
    if (sets.length > MOST_STATEMENTS) return false;
    const statements = sets.map(([{ insert, select, sql }, rows]) => ({
      insert,
      ...(insert ? select(rows) : { text: sql('$1', rows.length), values: [jsonArray(rows)] }),
    }));
    const apply = (areNew: boolean) =>
      attempt(session, async () => {
        for (const { insert, text, values } of statements) {
          // The others join the table, and a plan that was made while that was small would scan all of it.
          const query = insert
            ? this.client.prepared(session, `${insert.into} ${text} ${areNew ? '' : insert.onConflict}`)
            : { text };
          await session.query(query, values);
        }
        return true;
      });
    const mayBeNew = sets.some(([{ insert }, rows]) => insert && rows.length >= BULK_ROWS);
    return (mayBeNew && this.#allNew.isWorthTrying() && this.#allNew.note(await apply(true))) || apply(false);
  }
}

/** Undoes the work if it answers false or a row is refused. */
async function attempt(session: pg.ClientBase, work: () => Promise<boolean>): Promise<boolean> {
  try {
    if (await work()) return true;
  } catch (error) {
    if (!(error instanceof pg.DatabaseError) || !isRowFault(error.code ?? '', error.message)) throw error;
  }
  await session.query('rollback to page');
  return false;
}
