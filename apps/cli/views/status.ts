import { OPEN_STATES } from '#automation/ledger/domain/row';
import type { AutomationStatus, DriveStatus, LedgerCounts, OpenState, Phase } from '#client/answers';
import { phaseOf } from '#client/phases';
import { count, due } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { paint } from '../terminal/paint.js';
import { type Column, fields, indented, paragraphs, table } from '../terminal/table.js';
import { faultText, issuesView } from './issues.js';
import { stateColor } from './ledger.js';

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
      { title: 'phase', text: phaseOf, color: (status) => PHASES[phaseOf(status)] },
      { title: 'lag', align: 'right', text: ({ drives }) => lagText(drives) },
      { title: 'delivered', align: 'right', text: ({ delivered }) => count(delivered) },
      ...OPEN_STATES.map(ledgerColumn),
    ],
    statuses,
  );
  return paragraphs([
    lines,
    statuses.flatMap((status) => errorLines(status, () => status.name)),
    issuesView(statuses.flatMap(({ issues }) => issues)),
  ]);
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
    ...drives
      .filter(({ next_firings }) => next_firings.length > 0)
      .map((drive): [string, string] => [
        `${inert(drive.name)} fires`,
        drive.next_firings.slice(0, 3).join(', '),
      ]),
  ]);
  return paragraphs([
    [
      `${paint.bold(inert(name))}  ${paint.dim(inert(`${kind}, generation ${generation}, runs as ${subject}`))}`,
    ],
    indented([...driveTable, '', ...totals]),
    issuesView(status.issues),
    [...errorLines(status, (drive) => drive.name), ...advice(status)],
  ]);
}

/** For what is no issue, and so comes without a remedy from the server. */
function advice({ name, drives, ledger, issues }: AutomationStatus): string[] {
  const paused = drives.some(({ phase }) => phase === 'paused');
  const open = OPEN_STATES.some((state) => ledger[state] > 0);
  const ledgerIsNamed = issues.some(({ remedy }) => remedy.includes('pawl ledger'));
  return [
    ...(paused ? [`\`pawl resume ${inert(name)}\` carries on.`] : []),
    ...(open && !ledgerIsNamed
      ? [`\`pawl ledger ${inert(name)}\` shows what was not delivered, and why.`]
      : []),
  ];
}

function lagText(drives: DriveStatus[]): string {
  const known = drives.flatMap(({ lag }) => lag ?? []);
  return known.length > 0 ? count(known.reduce((sum, lag) => sum + lag)) : '-';
}

function ledgerText(ledger: LedgerCounts): string {
  const parts = OPEN_STATES.filter((state) => ledger[state] > 0);
  return parts.map((state) => stateColor(state)(`${count(ledger[state])} ${state}`)).join(', ') || 'empty';
}

/** The drives' last errors, but for those that an issue already quotes. */
function errorLines({ drives, issues }: AutomationStatus, labelOf: (drive: DriveStatus) => string): string[] {
  return drives.flatMap((drive) => {
    const { phase, last_error: error } = drive;
    if (!error || issues.some(({ message }) => message.includes(error.message))) return [];
    return `${PHASES[phase](`${inert(labelOf(drive))}:`)} ${faultText(error)}`;
  });
}
