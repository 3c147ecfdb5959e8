import { fromMs, Parameters, type Queryable, replanned, statement } from '#database/statement';
import { Fenced } from '#slots/lease';
import type { Drive } from '../../drives/domain/drive.js';
import { FENCE_HOLDS, fenceOf, fenceValues } from '../../drives/store/drives.js';
import { ledgerWrites } from '../../ledger/store/write-rows.js';
import { receiptWrites } from '../../receipts/store/receipts.js';
import type { Commit } from '../domain/commit.js';
import { fingerprintWrites } from './fingerprints.js';

/**
 * Writes the cursor, ledger rows and receipts together, if the round's fence still holds. It is one statement,
 * so it costs one round trip, and a worker that freezes cannot be left holding the drive's row.
 */
export async function commitRound(database: Queryable, commit: Commit): Promise<Drive> {
  const { drive } = commit;
  const { ledger } = drive;
  const p = new Parameters();
  p.values.push(...fenceValues(fenceOf(drive)));
  const progress = `revision = revision + 1,
    cursor = ${p.add(JSON.stringify(drive.cursor), 'jsonb')}, ahead = ${p.add(drive.ahead, 'text[]')},
    next_position = ${p.add(drive.nextPosition, 'bigint')}, page_size = ${p.add(drive.pageSize, 'int')},
    retrying = ${p.add(ledger.retrying, 'int')}, waiting = ${p.add(ledger.waiting, 'int')},
    uncertain = ${p.add(ledger.uncertain, 'int')}, dead = ${p.add(ledger.dead, 'int')},
    unkeyed = ${p.add(drive.unkeyed, 'int')}, delivered = ${p.add(drive.delivered, 'bigint')},
    has_natural_keys = ${p.add(drive.hasNaturalKeys, 'boolean')},
    has_receipted_keys = ${p.add(drive.hasReceiptedKeys, 'boolean')},
    phase = ${p.add(drive.phase, 'text')}, last_error = ${p.add(drive.lastError && JSON.stringify(drive.lastError), 'text')},
    failures = ${p.add(drive.failures, 'int')}, suspicion = ${p.add(drive.suspicion, 'int')},
    traceparent = ${p.add(drive.traceparent, 'text')}, pull_at = ${fromMs(p.add(drive.pullAt, 'float8'))},
    retry_at = ${fromMs(p.add(drive.retryAt, 'float8'))}`;
  const receipts = receiptWrites([...commit.receipts.values()], p);
  const parts = [...ledgerWrites(commit, p), ...receipts.parts, ...fingerprintWrites(commit.fingerprints, p)];
  const sql =
    parts.length === 0
      ? statement<object>(
          'commit-clean-round',
          `update pawl.drives set ${progress} where ${FENCE_HOLDS} returning id`,
        )
      : replanned<object>(`
          with gate as materialized (select id, receipt_set, pass from pawl.drives where ${FENCE_HOLDS} for no key update),
          ${parts.join(',\n')}
          update pawl.drives set ${progress}, receipts = receipts + ${receipts.difference}
          where id = (select id from gate) returning id`);
  if ((await database.query(sql, p.values)).length === 0) throw new Fenced();
  return { ...drive, revision: drive.revision + 1 };
}
