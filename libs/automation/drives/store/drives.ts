import { type Queryable, statement, toMs } from '#database/statement';
import type { Fence } from '#delivery/domain/wire';
import type { Claim } from '#slots/store';
import type { Drive } from '../domain/drive.js';

export const DRIVE_COLUMNS = `
  d.id, d.automation_id as "automationId", d.name, d.epoch, d.generation, d.revision, d.paused, d.salt,
  d.phase, d.last_error::json as "lastError", d.failures, d.suspicion, ${toMs('d.retry_at')} as "retryAt",
  d.cursor, ${toMs('d.pull_at')} as "pullAt", d.ahead, d.next_position as "nextPosition", d.page_size as "pageSize", d.unkeyed, d.delivered, d.traceparent,
  json_build_object('retrying', d.retrying, 'waiting', d.waiting, 'uncertain', d.uncertain, 'dead', d.dead) as ledger,
  d.receipt_set as "receiptSet", d.has_natural_keys as "hasNaturalKeys", d.has_receipted_keys as "hasReceiptedKeys"`;

const TAKE = statement<Drive>(
  'take-drive',
  `update pawl.drives d set epoch = $2, revision = revision + 1 where id = $1 and epoch < $2 returning ${DRIVE_COLUMNS}`,
);

/** Moves the claim's epoch into the drive's row. From then on no earlier holder can commit or start a write. */
export async function takeDrive(database: Queryable, { id, epoch }: Claim): Promise<Drive | undefined> {
  return (await database.query(TAKE, [id, epoch]))[0];
}

export function fenceOf({ id, epoch, generation, revision }: Drive): Fence {
  return { drive: id, epoch, generation, revision };
}

/** Over `pawl.drives`, for `fenceValues` as the first four parameters. */
export const FENCE_HOLDS = 'id = $1 and epoch = $2 and generation = $3 and revision = $4';

export function fenceValues({ drive, epoch, generation, revision }: Fence): unknown[] {
  return [drive, epoch, generation, revision];
}

const IS_CURRENT = statement<object>('is-current', `select from pawl.drives where ${FENCE_HOLDS}`);

export async function isCurrent(database: Queryable, fence: Fence): Promise<boolean> {
  return (await database.query(IS_CURRENT, fenceValues(fence))).length > 0;
}
