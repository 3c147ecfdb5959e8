import { notFound } from '#access/domain/level';
import type { OpenState } from '#client/answers';
import { Problem } from '#client/problem';
import { INSTANT_ADVICE, parseInstant } from '#documents/domain/instant';
import { quote, suggest } from '#documents/domain/wording';
import { canonicalJson, type Json } from '#expression/json';
import type { Catalog } from '#plugin/catalog';
import { keyText } from '#plugin/key';
import type { StartPoint } from '#plugin/source';
import { MAIN_DRIVE, RECONCILE_DRIVE } from '../../drives/domain/drive.js';
import { type AutomationDocument, blueprintOf } from '../../kinds/domain/blueprint.js';
import { cadenceIdentity } from '../../timers/domain/cadence.js';
import { startOf } from '../../timers/domain/timer.js';
import type { Automation, AutomationEvent } from './automation.js';
import type { Command, LedgerInput } from './command.js';
import { takeAction } from './take-action.js';
import { type Wiring, wiringOf } from './wiring.js';

/** The events that a command causes; none if it changes nothing. Throws a `Problem` to refuse it. */
export function decide(
  state: Automation | null,
  command: Command,
  now: number,
  catalog: Catalog,
): AutomationEvent[] {
  const wire = (document: AutomationDocument) => wiringOf(blueprintOf(catalog, document));
  if (!state) {
    if (command.command !== 'install') throw notFound('automations', command.automation);
    const { id, principal: owner, input: document } = command;
    const installed = { type: 'installed', id, owner, document, wiring: wire(document) } as const;
    const paused: AutomationEvent[] =
      document.enabled === false ? [{ type: 'paused', drives: drivesIn(installed.wiring) }] : [];
    return [installed, ...driveChanges(null, installed.wiring, now), ...paused];
  }
  switch (command.command) {
    case 'install':
      if (isUnchanged(state, command.input)) return [];
      throw new Problem(
        409,
        'already_exists',
        `The automation "${state.name}" exists. Send reconfigure to change it.`,
      );
    case 'reconfigure':
      return isUnchanged(state, command.input)
        ? []
        : reconfigure(state, command.input, wire(command.input), now);
    case 'pause':
      return [{ type: 'paused', drives: drivesOf(state, command.input.drive) }];
    case 'resume':
      return [{ type: 'resumed', drives: drivesOf(state, command.input.drive) }];
    case 'run_now': {
      const { drive, confirm = false } = command.input;
      if (confirm && drive !== RECONCILE_DRIVE)
        throw new Problem(400, 'invalid_input', `input.confirm: goes with the drive "${RECONCILE_DRIVE}".`);
      return [{ type: 'run_requested', drives: runnableDrives(state, drive), at: now, confirm }];
    }
    case 'resync':
      if (state.wiring.isOnce && !command.input.confirm) {
        const detail = `"${state.name}" has an at-most-once sink, which a resync may send events again. Confirm it to go on.`;
        throw new Problem(409, 'confirm_required', detail);
      }
      return [{ type: 'resync_requested', from: startPointOf(command.input.from ?? 'start', now) }];
    case 'set_execution_identity':
      if (Number(command.input.expected_identity_generation) !== state.identityGeneration) {
        const detail = `The identity generation is ${state.identityGeneration}, and the subject is "${state.subject}".`;
        throw new Problem(409, 'identity_conflict', detail);
      }
      return [{ type: 'identity_set', subject: command.input.principal }];
    case 'action':
      return [takeAction(catalog.kind(state.document.kind), state.document, command, now)];
    case 'replay':
      return [{ type: 'replay_requested', ...selectionOf(command.input, ['retrying', 'dead']) }];
    case 'discard':
      return [{ type: 'discard_requested', ...selectionOf(command.input, ['dead']) }];
    case 'delete':
      return [{ type: 'deleted' }];
  }
}

/** What a new document is compared with. If it states `enabled`, a drive that is otherwise counts as a difference. */
export function documentInForce(state: Automation, { enabled }: AutomationDocument): AutomationDocument {
  const isOverruled = Object.values(state.drives).some(({ paused }) => paused === enabled);
  return isOverruled ? { ...state.document, enabled: !enabled } : state.document;
}

function isUnchanged(state: Automation, document: AutomationDocument): boolean {
  return canonicalJson(documentInForce(state, document)) === canonicalJson(document);
}

/** Why a document cannot replace the stored one, if it cannot. */
export function objection(state: Automation, document: AutomationDocument, wiring: Wiring) {
  if (document.kind !== state.document.kind) {
    return {
      path: ['kind'],
      code: 'kind_changed',
      message: `"${state.name}" is a ${state.document.kind}; delete it first, or use another name`,
    };
  }
  const rereads =
    wiring.sourceIdentity !== state.wiring.sourceIdentity && wiring.thread === state.wiring.thread;
  if (rereads && wiring.isOnce && wiring.thread !== null && !wiring.startsNow) {
    const message =
      'this change reads the thread again, and the sink must not get an event twice; set "from: now", or use a new name';
    return { path: ['source', 'config'], code: 'would_resend', message };
  }
  return undefined;
}

function reconfigure(
  state: Automation,
  document: AutomationDocument,
  wiring: Wiring,
  now: number,
): AutomationEvent[] {
  const refusal = objection(state, document, wiring);
  if (refusal) throw new Problem(409, refusal.code, refusal.message);
  const events: AutomationEvent[] = [
    { type: 'reconfigured', document, wiring },
    ...driveChanges(state.wiring, wiring, now),
  ];
  if (wiring.sourceIdentity !== state.wiring.sourceIdentity) events.push({ type: 'source_replaced' });
  if (wiring.sinkIdentity !== state.wiring.sinkIdentity) events.push({ type: 'sink_replaced' });
  if (wiring.keying !== state.wiring.keying) events.push({ type: 'keying_changed' });
  if (wiring.isOnce && !state.wiring.isOnce) events.push({ type: 'became_at_most_once' });
  if (document.enabled !== undefined)
    events.push({ type: document.enabled ? 'resumed' : 'paused', drives: drivesIn(wiring) });
  return events;
}

function drivesIn(wiring: Wiring | null): string[] {
  return [
    MAIN_DRIVE,
    ...(wiring?.reconciles ? [RECONCILE_DRIVE] : []),
    ...(wiring?.schedules ?? []).map(({ name }) => name),
  ];
}

/** A schedule whose cadence is new counts from now, so nothing that the old one would have fired is caught up. */
function driveChanges(before: Wiring | null, after: Wiring, now: number): AutomationEvent[] {
  const [had, has] = [drivesIn(before), drivesIn(after)];
  const added = has.filter((name) => !had.includes(name));
  const removed = had.filter((name) => !has.includes(name));
  const cadences = new Map(before?.schedules.map((schedule) => [schedule.name, cadenceIdentity(schedule)]));
  const rescheduled = after.schedules
    .filter((schedule) => cadences.get(schedule.name) !== cadenceIdentity(schedule))
    .map((schedule) => ({
      type: 'rescheduled' as const,
      drive: schedule.name,
      after: startOf(schedule, now),
    }));
  return added.length + removed.length > 0
    ? [{ type: 'drives_changed', added, removed }, ...rescheduled]
    : rescheduled;
}

function drivesOf({ name, drives }: Automation, drive: string | undefined): string[] {
  const names = Object.keys(drives);
  if (drive === undefined) return names;
  if (names.includes(drive)) return [drive];
  throw new Problem(
    404,
    'drive_not_found',
    `"${name}" has no drive ${quote(drive)}; ${suggest(drive, names)}`,
  );
}

function runnableDrives(state: Automation, drive: string | undefined): string[] {
  const drives = drivesOf(state, drive).filter((name) => !state.drives[name]!.paused);
  if (drives.length === 0)
    throw new Problem(409, 'paused', `"${state.name}" is paused. Resume it to run it.`);
  return drives;
}

function startPointOf(from: string, now: number): StartPoint {
  if (from === 'start' || from === 'now') return from;
  const instant = parseInstant(from);
  if (instant <= now) return Math.max(0, instant);
  const detail = `input.from: must be start, now, or a past ${INSTANT_ADVICE}`;
  throw new Problem(400, 'invalid_input', detail);
}

/** An uncertain item is touched only when its key or its state is named. */
function selectionOf({ keys, cause, states }: LedgerInput, usual: OpenState[]) {
  const implied: OpenState[] = keys ? [...usual, 'uncertain'] : usual;
  return { states: states ?? implied, keys: keys && keyTexts(keys), cause };
}

function keyTexts(keys: Json[]): string[] {
  return [...new Set(keys.flatMap((key) => keyText(key) ?? []))];
}
