import { randomBytes } from 'node:crypto';
import { type Queryable, replanned } from '#database/statement';
import { saveUses } from '#documents/store/uses';
import type { Json, JsonObject } from '#expression/json';
import type { StartPoint } from '#plugin/source';
import { MAIN_DRIVE, RECONCILE_DRIVE } from '../../drives/domain/drive.js';
import { createDrives, type FencedDrive, fenceDrives, removeDrives } from '../../drives/store/lifecycle.js';
import { wakeDrives } from '../../drives/store/wake.js';
import {
  discardRows,
  doubtAttempts,
  doubtKeys,
  enqueueItems,
  replayRows,
} from '../../ledger/store/controls.js';
import { retireReceipts } from '../../receipts/store/receipts.js';
import { restartPass } from '../../receipts/store/reconcile.js';
import { addOccurrence, reschedule } from '../../timers/store.js';
import type { Automation, AutomationEvent } from '../domain/automation.js';
import { saveAutomation } from './automations.js';

export interface Projection {
  transaction: Queryable;
  /** After the events; for a deleted automation, as it last was, with the generation that ends it. */
  automation: Automation;
  /** Where the drive starts in its source; without `from`, where its document says. */
  startCursor(from?: StartPoint): Promise<Json>;
  /** Arranges to remove what the reading so far has left in the source. */
  retireSource(): Promise<void>;
}

/** Writes what a command's events mean for drives, slots, ledger and receipts. */
export async function project(projection: Projection, events: readonly AutomationEvent[]) {
  const { transaction, automation } = projection;
  await saveAutomation(transaction, automation);
  const added = events.flatMap((event) =>
    event.type === 'installed' ? MAIN_DRIVE : 'added' in event ? event.added : [],
  );
  await createDrives(transaction, automation.id, added);
  const named = events.flatMap((event) => ('drives' in event ? event.drives : [null]));
  const isForAll = named.includes(null) || named.length === Object.keys(automation.drives).length;
  // This comes before any other change to a drive's rows.
  const drives = await fenceDrives(
    transaction,
    automation.id,
    automation.generation,
    isForAll ? null : (named as string[]),
  );
  let outcome: JsonObject | undefined;
  for (const event of events) {
    const result = await projectEvent(projection, drives, event);
    outcome ??= result;
  }
  // The drive of a schedule that is gone stays until its ledger has nothing open.
  await removeDrives(
    transaction,
    drives.filter(
      ({ name, unresolved, dead }) => !Object.hasOwn(automation.drives, name) && unresolved + dead === 0,
    ),
  );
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
  const ids = drives.map(({ id }) => id);
  const update = (names: string[] | null, change: string, ...values: unknown[]) =>
    transaction.query(
      replanned(`update pawl.drives set ${change} where id = any($1) and coalesce(name = any($2), true)`),
      [ids, names, ...values],
    );
  const sum = async (count: (drive: FencedDrive) => number | Promise<number>) => {
    let total = 0;
    for (const drive of drives) total += await count(drive);
    return total;
  };
  const startOver = async (from?: StartPoint) => {
    const cursor = JSON.stringify(await projection.startCursor(from));
    const salt = randomBytes(8).toString('hex');
    await update(
      [MAIN_DRIVE],
      `cursor = $3, pull_at = null, ahead = '{}', salt = $4, thread = $5`,
      cursor,
      salt,
      automation.wiring.thread,
    );
  };

  switch (event.type) {
    case 'installed':
      await saveUses(transaction, 'uses', automation.id, automation.wiring.references);
      await startOver();
      return { result: 'created' };
    case 'reconfigured':
      await saveUses(transaction, 'uses', automation.id, automation.wiring.references);
      await update(null, 'pull_at = null');
      await restartPass(transaction, automation.id);
      return { result: 'changed' };
    case 'drives_changed':
      return {};
    case 'rescheduled':
      await reschedule(transaction, automation.id, event.drive, event.after);
      return {};
    case 'source_replaced':
      await projection.retireSource();
      await startOver();
      return {};
    case 'sink_replaced':
      await retireReceipts(transaction, ids);
      await update(
        null,
        'receipt_set = gen_random_uuid(), receipts = 0, has_natural_keys = false, page_size = null',
      );
      return {};
    case 'paused':
    case 'resumed':
      await update(
        event.drives.length === Object.keys(automation.drives).length ? null : event.drives,
        'paused = $3',
        event.type === 'paused',
      );
      return { drives: event.drives };
    case 'keying_changed':
      for (const { id } of drives) await doubtKeys(transaction, id);
      return {};
    case 'became_at_most_once':
      for (const { id } of drives) await doubtAttempts(transaction, id);
      return {};
    case 'run_requested': {
      const timers = automation.wiring.schedules
        .map(({ name }) => name)
        .filter((name) => event.drives.includes(name));
      await update(event.drives, 'pull_at = null');
      await addOccurrence(transaction, automation.id, timers, {
        at: event.at,
        change: `now-${automation.generation}`,
      });
      if (event.drives.includes(RECONCILE_DRIVE))
        await restartPass(transaction, automation.id, event.confirm);
      return { drives: event.drives };
    }
    case 'resync_requested':
      await projection.retireSource();
      await startOver(event.from);
      await restartPass(transaction, automation.id);
      return { from: typeof event.from === 'number' ? new Date(event.from).toISOString() : event.from };
    case 'identity_set':
      return { subject: automation.subject, identity_generation: automation.identityGeneration };
    case 'action_taken':
      await enqueueItems(transaction, automation.id, MAIN_DRIVE, event.items);
      return event.outcome;
    case 'replay_requested':
      return { replayed: await sum(({ id }) => replayRows(transaction, id, event)) };
    case 'discard_requested':
      return { discarded: await sum(({ id }) => discardRows(transaction, id, event)) };
    case 'deleted': {
      await projection.retireSource();
      await removeDrives(transaction, drives);
      await transaction.query(replanned('delete from pawl.automations where id = $1'), [automation.id]);
      return { unresolved: await sum(({ unresolved }) => unresolved), dead: await sum(({ dead }) => dead) };
    }
  }
}
