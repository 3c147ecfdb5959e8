import { type Queryable, replanned } from '#database/statement';
import { retireReceipts } from '../../receipts/store/receipts.js';
import { MAIN_DRIVE, ROUNDS_ROLE } from '../domain/drive.js';
import { FRESH_START } from './wake.js';

export interface FencedDrive {
  id: string;
  name: string;
  unresolved: number;
  dead: number;
}

/** A drive that is added to a paused automation is paused too. */
const CREATE = replanned(
  `with drive as (
     insert into pawl.drives (automation_id, name, generation, salt, receipt_set, paused)
     select $1, name, 0, left(md5(gen_random_uuid()::text), 16), gen_random_uuid(),
       exists (select from pawl.drives where automation_id = $1 and name = '${MAIN_DRIVE}' and paused)
     from unnest($2::text[]) name
     on conflict (automation_id, name) do update set paused = excluded.paused returning id)
   insert into pawl.slots (id, role) select id, '${ROUNDS_ROLE}' from drive on conflict do nothing`,
);

export async function createDrives(
  transaction: Queryable,
  automation: string,
  names: string[],
): Promise<void> {
  if (names.length > 0) await transaction.query(CREATE, [automation, names]);
}

const FENCE = replanned<FencedDrive>(
  `update pawl.drives set generation = $2, ${FRESH_START} where id = any(array(
     select id from pawl.drives where automation_id = $1 and coalesce(name = any($3), true)
     order by name <> '${MAIN_DRIVE}', name for no key update))
   returning id, name, retrying + waiting + uncertain as unresolved, dead`,
);

/** Waits for a commit in progress and stops the next. With null for `names`, of all the automation's drives. */
export function fenceDrives(
  transaction: Queryable,
  automation: string,
  generation: number,
  names: string[] | null,
) {
  return transaction.query(FENCE, [automation, generation, names]);
}

const TRACE = replanned('update pawl.drives set traceparent = $2 where id = any($1) and not paused');

/** Makes the work that a command causes part of its trace. */
export async function traceDrives(transaction: Queryable, ids: string[], traceparent: string): Promise<void> {
  await transaction.query(TRACE, [ids, traceparent]);
}

const REMOVE = replanned(
  `with rows as (delete from pawl.ledger where drive_id = any($1)),
     fingerprints as (delete from pawl.fingerprints where drive_id = any($1)),
     slots as (delete from pawl.slots where id = any($1))
   delete from pawl.drives where id = any($1)`,
);

export async function removeDrives(transaction: Queryable, drives: FencedDrive[]): Promise<void> {
  if (drives.length === 0) return;
  const ids = drives.map(({ id }) => id);
  await retireReceipts(transaction, ids);
  await transaction.query(REMOVE, [ids]);
}
