import { Batcher } from '#database/batcher';
import { indexed, type Queryable, replanned, type Statement, toMs } from '#database/statement';
import type { Fence } from '#delivery/domain/wire';
import type { Claim } from '#slots/store';
import type { Drive } from '../domain/drive.js';

export const DRIVE_COLUMNS = `
  d.id, d.automation_id as "automationId", d.name, d.epoch, d.generation, d.revision, d.paused, d.salt,
  d.phase, d.last_error::json as "lastError", d.failures, d.suspicion, ${toMs('d.retry_at')} as "retryAt",
  d.cursor, ${toMs('d.pull_at')} as "pullAt", d.ahead, d.next_position as "nextPosition", d.page_size as "pageSize", d.unkeyed, d.delivered, d.traceparent,
  json_build_object('retrying', d.retrying, 'waiting', d.waiting, 'uncertain', d.uncertain, 'dead', d.dead) as ledger,
  d.receipt_set as "receiptSet", d.has_natural_keys as "hasNaturalKeys", d.has_receipted_keys as "hasReceiptedKeys"`;

/** Over `pawl.drives`, those of the ids `$1` that no one else has locked. A statement for many thus waits for none. */
export const UNLOCKED =
  'id = any(array(select id from pawl.drives where id = any($1) for no key update skip locked))';

const CLAIMED = '($2::bigint[])[array_position($1::uuid[], id)]';
const takeSql = (which: string) =>
  `update pawl.drives d set epoch = ${CLAIMED}, revision = revision + 1
   where ${which} and epoch < ${CLAIMED} returning ${DRIVE_COLUMNS}`;
const TAKE_UNLOCKED = indexed<Drive>(takeSql(UNLOCKED));
const TAKE = replanned<Drive>(takeSql('id = any($1)'));

/** Moves a claim's epoch into its drive's row. From then on no earlier holder can commit or start a write. */
export function driveTaker(database: Queryable): (claim: Claim) => Promise<Drive | undefined> {
  const take = async (sql: Statement<Drive>, claims: Claim[]) => {
    const drives = await database.query(sql, [claims.map(({ id }) => id), claims.map(({ epoch }) => epoch)]);
    return claims.map((claim) => drives.find(({ id, epoch }) => id === claim.id && epoch === claim.epoch));
  };
  const together = new Batcher((claims: Claim[]) => take(TAKE_UNLOCKED, claims));
  return async (claim) => (await together.add(claim)) ?? (await take(TAKE, [claim]))[0];
}

export function fenceOf({ id, epoch, generation, revision }: Drive): Fence {
  return { drive: id, epoch, generation, revision };
}

/** Over `pawl.drives`, for the SQL of each of `fenceValues`. */
export const fenceSql = (id: string, epoch: string, generation: string, revision: string) =>
  `id = ${id} and epoch = ${epoch} and generation = ${generation} and revision = ${revision}`;

export const FENCE_HOLDS = fenceSql('$1', '$2', '$3', '$4');

export function fenceValues({ drive, epoch, generation, revision }: Fence): unknown[] {
  return [drive, epoch, generation, revision];
}

const CURRENT = indexed<{ n: number }>(
  `select n from unnest($1::uuid[], $2::bigint[], $3::int[], $4::bigint[]) with ordinality given (a, b, c, d, n)
   where exists (select from pawl.drives where ${fenceSql('a', 'b', 'c', 'd')} offset 0)`,
);

/** For each fence, whether it still holds. */
export async function fencesHold(database: Queryable, fences: Fence[]): Promise<boolean[]> {
  const rows = fences.map(fenceValues);
  const columns = rows[0]!.map((_, at) => rows.map((values) => values[at]));
  const places = new Set((await database.query(CURRENT, columns)).map(({ n }) => n));
  return fences.map((_, index) => places.has(index + 1));
}

export async function isCurrent(database: Queryable, fence: Fence): Promise<boolean> {
  return (await fencesHold(database, [fence]))[0]!;
}
