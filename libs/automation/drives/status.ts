import pLimit from 'p-limit';
import type { Catalog } from '#plugin/catalog';
import type { AutomationStatus, DriveStatus, HealthIssue } from '#client/answers';
import { indexed } from '#database/statement';
import type { Schedule } from '#plugin/schedule';
import type { Threads } from '#threads/threads';
import type { Automation } from '../commands/domain/automation.js';
import { automationsById } from '../commands/store/automations.js';
import { automationIssues } from '../health/health.js';
import { nextFirings } from '../timers/domain/cadence.js';
import type { TimerCursor } from '../timers/domain/timer.js';
import { type Drive, MAIN_DRIVE } from './domain/drive.js';
import { lagOf } from './lag.js';
import { DRIVE_COLUMNS } from './store/drives.js';

type DriveRow = Drive & { receipts: number; dueAt: Date | null };

const DRIVES = indexed<DriveRow>(
  `select ${DRIVE_COLUMNS}, d.receipts, (select due_at from pawl.slots where id = d.id) as "dueAt"
   from pawl.drives d where d.automation_id = any($1) order by d.name <> '${MAIN_DRIVE}', d.name`,
);

const LAGS_AT_ONCE = 64;

/** Of those that still exist, in the order of `ids`. Reads counters, never the ledger, so its cost does not grow with that. */
export async function statusesOf(
  threads: Threads,
  catalog: Catalog,
  ids: string[],
): Promise<AutomationStatus[]> {
  const { database } = threads;
  const [automations, drives, issues] = await Promise.all([
    automationsById(database, ids),
    database.query(DRIVES, [ids]),
    automationIssues(database, ids),
  ]);
  const drivesOf = Map.groupBy(drives, ({ automationId }) => automationId);
  const issuesOf = Map.groupBy(issues, ({ automation }) => automation);
  const existing = automations.filter((automation) => automation !== undefined);
  return pLimit(LAGS_AT_ONCE).map(existing, (automation) =>
    statusOf(threads, catalog, automation, drivesOf.get(automation.id), issuesOf.get(automation.name)),
  );
}

async function statusOf(
  threads: Threads,
  catalog: Catalog,
  automation: Automation,
  drives: DriveRow[] = [],
  issues: HealthIssue[] = [],
): Promise<AutomationStatus> {
  const total = (count: (drive: DriveRow) => number) => drives.reduce((sum, drive) => sum + count(drive), 0);
  const describe = async (drive: DriveRow): Promise<DriveStatus> => ({
    name: drive.name,
    phase: drive.paused ? 'paused' : drive.phase,
    lag: await lagOf(threads, catalog, automation, drive),
    next_due_at: drive.paused ? null : (drive.dueAt?.toISOString() ?? null),
    last_error: drive.lastError,
    next_firings: firingsOf(drive, automation.wiring.schedules),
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
