import { setTimeout as delay } from 'node:timers/promises';
import pg from 'pg';
import type { PostgresClient } from '#connections/postgres';
import { DriveFault } from '#plugin/outcome';
import { assertFit } from '../config.js';
import { parseLsn } from '../domain/pgoutput.js';
import type { Relation } from '../read/relation.js';
import { select, type SourceConfig } from '../read/selection.js';
import { HORIZON } from '../read/table-reader.js';
import { checkCapture, WOULD_REFUSE_WRITES } from './capture-fit.js';

interface SlotState {
  /** Null if there is no slot, or none that can be read. */
  confirmed: string | null;
  holder: number | null;
  published: number[];
  flushed: string;
}

const STATE = `
  select case when wal_status <> 'lost' then confirmed_flush_lsn end as confirmed, active_pid as holder,
    array(select prrelid from pg_publication_rel join pg_publication p on p.oid = prpubid where pubname = $1
      and pubinsert and pubupdate and pubdelete and pubtruncate) as published,
    pg_current_wal_flush_lsn() as flushed
  from (select) one left join pg_replication_slots on slot_name = $1 and database = current_database()`;

/** Less than a round's default time, so that the drive's error can name the cause. */
const CREATE_MS = 40_000;
const RETRY_MS = 20;

export function sourceGap(cause: string): DriveFault {
  const message = `${cause}, so changes may have been missed. Send "resync" to copy the table again.`;
  return new DriveFault('blocked', 'source_gap', message);
}

/** A reader's replication slot and its publication, which have one name. */
export class Slot {
  readonly name: string;

  constructor(
    private readonly client: PostgresClient,
    private readonly config: SourceConfig,
    reader: string,
  ) {
    this.name = `pawl_${reader}`;
  }

  /**
   * Makes both, unless an earlier attempt has. Every transaction up to `xid` has then ended, and the slot has every
   * later one. So what a copy cannot see is in the slot.
   */
  create(signal: AbortSignal): Promise<{ lsn: string; xid: number }> {
    return this.client.reading(signal, async (session) => {
      const relation = await this.#fitting(session);
      const deadline = AbortSignal.timeout(CREATE_MS);
      const { confirmed, published } = await this.#takeOver(session, signal);
      try {
        if (confirmed === null || !published.includes(relation.oid)) {
          await this.#drop(session, signal);
          await session.query(`create publication ${this.name} for table only ${relation.sql}`);
          await session.query(`set local statement_timeout = ${CREATE_MS};
            select pg_create_logical_replication_slot('${this.name}', 'pgoutput')`);
        }
        const { rows } = await session.query<{ xid: number }>(
          'select pg_current_xact_id()::text::float8 as xid',
        );
        const { xid } = rows[0]!;
        while ((await session.query(`select where ${HORIZON} <= ${xid}`)).rowCount)
          await delay(RETRY_MS, undefined, { signal: AbortSignal.any([signal, deadline]) });
        return { lsn: (await this.#state(session)).confirmed!, xid };
      } catch (error) {
        if (!deadline.aborted) throw error;
        const message = `Capturing ${relation.sql} starts once the transactions that are open in its server have ended. pg_stat_activity lists them.`;
        throw new DriveFault('degraded', 'source_busy', message);
      }
    });
  }

  /** Makes sure that the slot still has every change from `lsn` on. Answers with the end of the server's log. */
  verify(lsn: bigint, signal: AbortSignal, { takeOver = false } = {}): Promise<bigint> {
    return this.client.reading(signal, async (session) => {
      const relation = await this.#fitting(session);
      const state = await (takeOver ? this.#takeOver(session, signal) : this.#state(session));
      const flushed = parseLsn(state.flushed);
      if (state.confirmed === null)
        throw sourceGap(`The replication slot ${this.name} was dropped or invalidated`);
      if (parseLsn(state.confirmed) > lsn)
        throw sourceGap(`The replication slot ${this.name} is past the cursor`);
      if (flushed < lsn) throw sourceGap('The database was restored to an earlier time');
      if (!state.published.includes(relation.oid))
        throw sourceGap(`${relation.sql} was replaced, or its publication ${this.name} was changed`);
      return flushed;
    });
  }

  logEnd(signal: AbortSignal): Promise<bigint> {
    return this.client.reading(signal, async (session) => parseLsn((await this.#state(session)).flushed));
  }

  drop(signal: AbortSignal): Promise<void> {
    return this.client.reading(signal, (session) => this.#drop(session, signal));
  }

  /** A table that has lost its replica identity is let go, because its writers come first. */
  async #fitting(session: pg.ClientBase): Promise<Relation> {
    const selection = await select(session, this.config);
    const findings = [...selection.findings, ...(await checkCapture(session, selection))];
    if (findings.some(({ code }) => code === WOULD_REFUSE_WRITES))
      await this.#drop(session, AbortSignal.timeout(CREATE_MS));
    assertFit(findings);
    return selection.relation;
  }

  async #drop(session: pg.ClientBase, signal: AbortSignal): Promise<void> {
    await this.#takeOver(session, signal);
    await session.query(
      'select pg_drop_replication_slot(slot_name) from pg_replication_slots where slot_name = $1',
      [this.name],
    );
    await session.query(`drop publication if exists ${pg.escapeIdentifier(this.name)}`);
  }

  /** Whoever still holds the slot has lost the drive, and may be frozen. */
  async #takeOver(session: pg.ClientBase, signal: AbortSignal): Promise<SlotState> {
    for (;;) {
      const state = await this.#state(session);
      if (state.holder === null) return state;
      await session.query('select pg_terminate_backend($1)', [state.holder]);
      await delay(RETRY_MS, undefined, { signal });
    }
  }

  async #state(session: pg.ClientBase): Promise<SlotState> {
    return (await session.query<SlotState>(STATE, [this.name])).rows[0]!;
  }
}
