import type { AutomationStatus, DriveStatus, LedgerCounts, OpenState, Phase } from '#client/answers';
import { clip, count, due } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { paint } from '../terminal/paint.js';
import { type Column, fields, indented, table } from '../terminal/table.js';
import { OPEN_STATES, stateColor } from './ledger.js';

/** From the phase that needs a person most to the one that needs none. */
const PHASES: Record<Phase, (text: string) => string> = {
  blocked: paint.red,
  degraded: paint.yellow,
  backpressure: paint.yellow,
  paused: paint.cyan,
  active: paint.green,
};

export function overview(statuses: AutomationStatus[]): string[] {
  if (statuses.length === 0) return ['No automations yet. Declare one with `pawl apply -f <file>`.'];
  const ledgerColumn = (state: OpenState): Column<AutomationStatus> => ({
    title: state,
    align: 'right',
    text: ({ ledger }) => count(ledger[state]),
    color: ({ ledger }) => (ledger[state] > 0 ? stateColor(state) : paint.dim),
  });
  const lines = table<AutomationStatus>(
    [
      { title: 'name', text: ({ name }) => name, color: () => paint.bold },
      { title: 'phase', text: worstPhase, color: (status) => PHASES[worstPhase(status)] },
      { title: 'lag', align: 'right', text: ({ drives }) => lagText(drives) },
      { title: 'delivered', align: 'right', text: ({ delivered }) => count(delivered) },
      ...OPEN_STATES.map(ledgerColumn),
    ],
    statuses,
  );
  const errors = statuses.flatMap(({ name, drives }) => drives.flatMap((drive) => errorLine(name, drive)));
  return errors.length > 0 ? [...lines, '', ...errors] : lines;
}

export function statusView(status: AutomationStatus, now: number): string[] {
  const { name, kind, generation, subject, drives, ledger, delivered, receipts } = status;
  const driveTable = table<DriveStatus>(
    [
      { title: 'drive', text: (drive) => drive.name },
      { title: 'phase', text: ({ phase }) => phase, color: ({ phase }) => PHASES[phase] },
      { title: 'lag', align: 'right', text: (drive) => lagText([drive]) },
      {
        title: 'next round',
        text: ({ next_due_at: at, phase }) => (at && phase !== 'paused' ? due(at, now) : '-'),
      },
    ],
    drives,
  );
  const totals = fields([
    ['delivered', count(delivered)],
    ['ledger', ledgerText(ledger)],
    ['receipts', count(receipts)],
  ]);
  const remarks = [...drives.flatMap((drive) => errorLine(drive.name, drive)), ...advice(status)];
  return [
    `${paint.bold(inert(name))}  ${paint.dim(inert(`${kind}, generation ${generation}, runs as ${subject}`))}`,
    '',
    ...indented([...driveTable, '', ...totals]),
    ...(remarks.length > 0 ? ['', ...remarks] : []),
  ];
}

function advice(status: AutomationStatus): string[] {
  const name = inert(status.name);
  const byPhase: Record<Phase, string[]> = {
    blocked: [`Fix the cause, then run \`pawl resume ${name}\`.`],
    degraded: ['It keeps its place and tries again by itself.'],
    backpressure: ['Too many items are unresolved, so new ones wait until the ledger drains.'],
    paused: [`\`pawl resume ${name}\` carries on.`],
    active: [],
  };
  const open = OPEN_STATES.some((state) => status.ledger[state] > 0);
  return [
    ...byPhase[worstPhase(status)],
    ...(open ? [`\`pawl ledger ${name}\` shows what was not delivered, and why.`] : []),
  ];
}

function worstPhase({ drives }: AutomationStatus): Phase {
  return (
    (Object.keys(PHASES) as Phase[]).find((phase) => drives.some((drive) => drive.phase === phase)) ??
    'active'
  );
}

function lagText(drives: DriveStatus[]): string {
  const known = drives.flatMap(({ lag }) => lag ?? []);
  return known.length > 0 ? count(known.reduce((sum, lag) => sum + lag)) : '-';
}

function ledgerText(ledger: LedgerCounts): string {
  const parts = OPEN_STATES.filter((state) => ledger[state] > 0);
  return parts.map((state) => stateColor(state)(`${count(ledger[state])} ${state}`)).join(', ') || 'empty';
}

function errorLine(owner: string, { phase, last_error: error }: DriveStatus): string[] {
  if (!error) return [];
  return [
    `${PHASES[phase](`${inert(owner)}:`)} ${inert(clip(error.message, 1000))} ${paint.dim(`(${inert(error.code)})`)}`,
  ];
}
