import pg from 'pg';
import { Batcher } from '#database/batcher';
import { fromMs, indexed, Parameters, type Queryable, replanned } from '#database/statement';
import { Fenced } from '#slots/lease';
import type { Drive } from '../../drives/domain/drive.js';
import { FENCE_HOLDS, fenceSql, fenceOf, fenceValues, UNLOCKED } from '../../drives/store/drives.js';
import { ledgerWrites } from '../../ledger/store/write-rows.js';
import { receiptWrites } from '../../receipts/store/receipts.js';
import type { Commit } from '../domain/commit.js';
import { fingerprintWrites } from './fingerprints.js';

type Column = [
  name: string,
  type: string,
  valueOf: (drive: Drive) => unknown,
  sqlOf?: (sql: string) => string,
];

/** What every commit writes into the drive's row. Instants go as text, since JSON has no Infinity. */
const PROGRESS: Column[] = [
  ['cursor', 'text', (drive) => JSON.stringify(drive.cursor), (sql) => `${sql}::jsonb`],
  ['ahead', 'text[]', (drive) => drive.ahead],
  ['next_position', 'bigint', (drive) => drive.nextPosition],
  ['page_size', 'int', (drive) => drive.pageSize],
  ['retrying', 'int', (drive) => drive.ledger.retrying],
  ['waiting', 'int', (drive) => drive.ledger.waiting],
  ['uncertain', 'int', (drive) => drive.ledger.uncertain],
  ['dead', 'int', (drive) => drive.ledger.dead],
  ['unkeyed', 'int', (drive) => drive.unkeyed],
  ['delivered', 'bigint', (drive) => drive.delivered],
  ['has_natural_keys', 'boolean', (drive) => drive.hasNaturalKeys],
  ['has_receipted_keys', 'boolean', (drive) => drive.hasReceiptedKeys],
  ['phase', 'text', (drive) => drive.phase],
  ['last_error', 'text', (drive) => drive.lastError && JSON.stringify(drive.lastError)],
  ['failures', 'int', (drive) => drive.failures],
  ['suspicion', 'int', (drive) => drive.suspicion],
  ['traceparent', 'text', (drive) => drive.traceparent],
  ['pull_at', 'float8', (drive) => drive.pullAt?.toString(), fromMs],
  ['retry_at', 'float8', (drive) => drive.retryAt?.toString(), fromMs],
];

function progressSql(given: (column: Column) => string): string {
  const assign = (column: Column) => `${column[0]} = ${(column[3] ?? String)(given(column))}`;
  return `revision = revision + 1, ${PROGRESS.map(assign).join(', ')}`;
}

const COMMIT_TOGETHER = indexed<{ n: number }>(
  `update pawl.drives d set ${progressSql(([name]) => `given.${name}`)}
   from json_to_recordset($2) given (n int, fence text[], ${PROGRESS.map(([name, type]) => `${name} ${type}`).join(', ')})
   where ${UNLOCKED} and ${fenceSql('fence[1]::uuid', 'fence[2]::bigint', 'fence[3]::int', 'fence[4]::bigint')}
   returning n`,
);

/**
 * Writes a round's cursor, ledger rows and receipts together, if its fence still holds. That is one statement,
 * so it costs one round trip, and a worker that freezes cannot be left holding the drive's row.
 */
export class Commits {
  readonly #clean = new Batcher((drives: Drive[]) => this.#together(drives));

  constructor(private readonly database: Queryable) {}

  async commit(commit: Commit): Promise<Drive> {
    const { drive } = commit;
    const p = new Parameters();
    p.values.push(...fenceValues(fenceOf(drive)));
    const receipts = receiptWrites([...commit.receipts.values()], p);
    const parts = [
      ...ledgerWrites(commit, p),
      ...receipts.parts,
      ...fingerprintWrites(commit.fingerprints, p),
    ];
    if (parts.length > 0 || !(await this.#clean.add(drive))) {
      const gate = `gate as materialized (select id, receipt_set, pass from pawl.drives where ${FENCE_HOLDS} for no key update)`;
      const sql = replanned<object>(`
        with ${[gate, ...parts].join(',\n')}
        update pawl.drives set ${progressSql(([, type, valueOf]) => p.add(valueOf(drive), type))},
          receipts = receipts + ${receipts.difference}
        where id = (select id from gate) returning id`);
      if ((await this.database.query(sql, p.values)).length === 0) throw new Fenced();
    }
    return { ...drive, revision: drive.revision + 1 };
  }

  /** Rounds that change only their drive's row share a disk sync. One that is locked, fenced or refused is left to try alone. */
  async #together(drives: Drive[]): Promise<boolean[]> {
    const given = drives.map((drive, n) => ({
      n,
      fence: fenceValues(fenceOf(drive)),
      ...Object.fromEntries(PROGRESS.map(([name, , valueOf]) => [name, valueOf(drive)])),
    }));
    const written = await this.database
      .query(COMMIT_TOGETHER, [drives.map(({ id }) => id), JSON.stringify(given)])
      .catch((error: unknown) => {
        if (error instanceof pg.DatabaseError) return [];
        throw error;
      });
    const places = new Set(written.map(({ n }) => n));
    return drives.map((_, n) => places.has(n));
  }
}
