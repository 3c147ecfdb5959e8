import { randomBytes, randomUUID } from 'node:crypto';
import { type Queryable, replanned } from '#database/statement';
import type { Json, JsonObject } from '#expression/json';
import type { StartPoint } from '#plugin/source';
import { ROUNDS_ROLE } from '../../drives/domain/drive.js';
import { FRESH_START, wakeDrives } from '../../drives/store/wake.js';
import { deleteRows, discardRows, doubtKeys, enqueueItems, replayRows } from '../../ledger/store/controls.js';
import { retireReceipts } from '../../receipts/store/receipts.js';
import { type Automation, type AutomationEvent, MAIN_DRIVE } from '../domain/automation.js';
import { saveAutomation, saveUses } from './automations.js';

export interface Projection {
  transaction: Queryable;
  /** After the events; for a deleted automation, as it last was, with the generation that ends it. */
  automation: Automation;
  /** Where the drive starts in its source; without `from`, where its document says. */
  startCursor(from?: StartPoint): Promise<Json>;
}

interface FencedDrive {
  id: string;
  unresolved: number;
  dead: number;
}

const CREATE_DRIVE = replanned(
  `with drive as (
     insert into pawl.drives (automation_id, name, generation, salt, receipt_set) values ($1, $2, 0, '', $3) returning id)
   insert into pawl.slots (id, role) select id, '${ROUNDS_ROLE}' from drive`,
);

const FENCE = replanned<FencedDrive>(
  `update pawl.drives set generation = $2, ${FRESH_START} where automation_id = $1 and name = any($3)
   returning id, retrying + waiting + uncertain as unresolved, dead`,
);

/** Writes what a command's events mean for drives, slots, ledger and receipts. */
export async function project(projection: Projection, events: readonly AutomationEvent[]) {
  const { transaction, automation } = projection;
  await saveAutomation(transaction, automation);
  if (events[0]?.type === 'installed')
    await transaction.query(CREATE_DRIVE, [automation.id, MAIN_DRIVE, randomUUID()]);
  const names = events.flatMap((event) =>
    'drives' in event ? event.drives : Object.keys(automation.drives),
  );
  // This comes before any other change to a drive's rows: it waits for a commit in progress and stops the next.
  const drives = await transaction.query(FENCE, [automation.id, automation.generation, names]);
  let outcome: JsonObject | undefined;
  for (const event of events) {
    const result = await projectEvent(projection, drives, event);
    outcome ??= result;
  }
  const ids = drives.map(({ id }) => id);
  await wakeDrives(transaction, ids);
  return { outcome: outcome ?? {}, fenced: ids };
}

async function projectEvent(
  projection: Projection,
  drives: FencedDrive[],
  event: AutomationEvent,
): Promise<JsonObject> {
  const { transaction, automation } = projection;
  const update = (change: string, ...values: unknown[]) =>
    transaction.query(replanned(`update pawl.drives set ${change} where automation_id = $1`), [
      automation.id,
      ...values,
    ]);
  const sum = async (count: (drive: FencedDrive) => number | Promise<number>) => {
    let total = 0;
    for (const drive of drives) total += await count(drive);
    return total;
  };
  const startOver = async (from?: StartPoint) => {
    const cursor = JSON.stringify(await projection.startCursor(from));
    await update(
      `cursor = $2, ahead = '{}', salt = $3, thread = $4`,
      cursor,
      randomBytes(8).toString('hex'),
      automation.wiring.thread,
    );
  };
  switch (event.type) {
    case 'installed':
      await saveUses(transaction, automation);
      await startOver();
      return { result: 'created' };
    case 'reconfigured':
      await saveUses(transaction, automation);
      return { result: 'changed' };
    case 'source_replaced':
      await startOver();
      return {};
    case 'sink_replaced':
      await retireReceipts(transaction, automation.id);
      await update(
        'receipt_set = $2, receipts = 0, has_natural_keys = false, page_size = null',
        randomUUID(),
      );
      return {};
    case 'paused':
    case 'resumed':
      await update(
        'paused = case when name = any($2) then $3 else paused end',
        event.drives,
        event.type === 'paused',
      );
      return { drives: event.drives };
    case 'keying_changed':
      for (const { id } of drives) await doubtKeys(transaction, id);
      return {};
    case 'run_requested':
      return { drives: event.drives };
    case 'resync_requested':
      await startOver(event.from);
      return { from: typeof event.from === 'number' ? new Date(event.from).toISOString() : event.from };
    case 'identity_set':
      return { subject: automation.subject, identity_generation: automation.identityGeneration };
    case 'action_taken':
      await enqueueItems(transaction, automation.id, MAIN_DRIVE, event.items);
      return event.outcome;
    case 'replay_requested':
      return { replayed: await sum(({ id }) => replayRows(transaction, id, event.states, event.keys)) };
    case 'discard_requested':
      return { discarded: await sum(({ id }) => discardRows(transaction, id, event.keys)) };
    case 'deleted': {
      const ids = drives.map(({ id }) => id);
      await retireReceipts(transaction, automation.id);
      await deleteRows(transaction, ids);
      await transaction.query(replanned('delete from pawl.automations where id = $1'), [automation.id]);
      await transaction.query(replanned('delete from pawl.slots where id = any($1)'), [ids]);
      return { unresolved: await sum(({ unresolved }) => unresolved), dead: await sum(({ dead }) => dead) };
    }
  }
}
