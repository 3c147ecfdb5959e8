import { notFound } from '#access/domain/level';
import type { Catalog } from '#plugin/catalog';
import type { AutomationStatus, DriveStatus } from '#client/answers';
import { statement } from '#database/statement';
import type { Schedule } from '#plugin/schedule';
import type { Threads } from '#threads/threads';
import { automationsById } from '../commands/store/automations.js';
import { automationIssues } from '../health/health.js';
import { nextFirings } from '../timers/domain/cadence.js';
import type { TimerCursor } from '../timers/domain/timer.js';
import { type Drive, MAIN_DRIVE } from './domain/drive.js';
import { lagOf } from './lag.js';
import { DRIVE_COLUMNS } from './store/drives.js';

const DRIVES = statement<Drive & { receipts: number; dueAt: Date | null }>(
  'drive-status',
  `select ${DRIVE_COLUMNS}, d.receipts, s.due_at as "dueAt"
   from pawl.drives d left join pawl.slots s using (id) where d.automation_id = $1 order by d.name <> '${MAIN_DRIVE}', d.name`,
);

/** Reads counters, never the ledger, so its cost does not grow with the ledger. */
export async function statusOf(
  threads: Threads,
  catalog: Catalog,
  id: string,
  name: string,
): Promise<AutomationStatus> {
  const { database } = threads;
  const [[automation], drives, issues] = await Promise.all([
    automationsById(database, [id]),
    database.query(DRIVES, [id]),
    automationIssues(database, id),
  ]);
  if (!automation) throw notFound('automations', name);
  const schedules = automation.wiring.schedules;
  const total = (count: (drive: (typeof drives)[number]) => number) =>
    drives.reduce((sum, drive) => sum + count(drive), 0);
  const describe = async (drive: (typeof drives)[number]): Promise<DriveStatus> => ({
    name: drive.name,
    phase: drive.paused ? 'paused' : drive.phase,
    lag: await lagOf(threads, catalog, automation, drive),
    next_due_at: drive.paused ? null : (drive.dueAt?.toISOString() ?? null),
    last_error: drive.lastError,
    next_firings: firingsOf(drive, schedules),
  });
  return {
    name: automation.name,
    kind: automation.document.kind,
    generation: automation.generation,
    subject: automation.subject,
    identity_generation: automation.identityGeneration,
    drives: await Promise.all(drives.map(describe)),
    ledger: {
      retrying: total(({ ledger }) => ledger.retrying),
      waiting: total(({ ledger }) => ledger.waiting),
      uncertain: total(({ ledger }) => ledger.uncertain),
      dead: total(({ ledger }) => ledger.dead),
    },
    receipts: total(({ receipts }) => receipts),
    delivered: total(({ delivered }) => delivered),
    issues,
  };
}

/** A ledger row may make a timer's slot due sooner, so its firings are given apart. */
function firingsOf({ name, paused, cursor }: Drive, schedules: Schedule[]): string[] {
  const schedule = schedules.find((each) => each.name === name);
  if (!schedule || paused) return [];
  const after = (cursor as TimerCursor).after ?? Date.now();
  return nextFirings([schedule], after, 5).map(({ due_at }) => due_at);
}
