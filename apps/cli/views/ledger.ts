import { OPEN_STATES } from '#automation/ledger/domain/row';
import type { LedgerEntry, OpenState, WaitingReason } from '#client/answers';
import { ago, count, due, shellOption } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { paint } from '../terminal/paint.js';
import { type Column, facts, fields, indented, table } from '../terminal/table.js';
import { causesView, LONGEST_CAUSE } from './causes.js';

const WAITING: Record<WaitingReason, string> = {
  rate_limited: 'the destination asked to slow down',
  in_flight: 'its write has not been answered yet',
  calling: 'for transform.call to answer',
  behind: 'behind an earlier change of the same record',
};

export function stateColor(state: LedgerEntry['state']): (text: string) => string {
  if (state === 'dead' || state === 'uncertain') return paint.red;
  return state === 'retrying' || state === 'waiting' ? paint.yellow : paint.dim;
}

export function entriesView(entries: LedgerEntry[], now: number, room?: number): string[] {
  const next: Column<LedgerEntry> = {
    title: 'next',
    text: ({ next_attempt_at: at }) => (at ? due(at, now) : '-'),
  };
  return table<LedgerEntry>(
    [
      { title: 'key', text: (entry) => entry.item_key, maxWidth: 40 },
      { title: 'state', text: ({ state }) => state, color: ({ state }) => stateColor(state) },
      { title: 'tries', align: 'right', text: ({ attempts }) => count(attempts) },
      ...(entries.some((entry) => entry.next_attempt_at) ? [next] : []),
      { title: 'cause', text: causeOf, maxWidth: LONGEST_CAUSE },
    ],
    entries,
    room,
  );
}

export function entryView(entry: LedgerEntry, now: number): string[] {
  const { item_key: key, state, next_attempt_at: next, error } = entry;
  const details = facts([
    ['cause', causeOf(entry) + (error ? ` (${error.code})` : '')],
    ['change', `${entry.op}, on drive ${entry.drive}`],
    ['tries', count(entry.attempts)],
    ['next', next && due(next, now)],
    ['updated', `${entry.updated_at} (${ago(entry.updated_at, now)})`],
    ['delivery key', entry.delivery_key],
  ]);
  return [`${paint.bold(inert(key))}  ${stateColor(state)(inert(state))}`, ...indented(details)];
}

export function ledgerCausesView(entries: LedgerEntry[]): string[] {
  const width = count(entries.length).length;
  return causesView(
    entries,
    (entry) => ({
      kind: `${entry.state} ${entry.error?.code}`,
      message: causeOf(entry),
      subject: entry.item_key,
    }),
    (group, message) => {
      const [{ state }] = group;
      return [`${stateColor(state)(`${count(group.length).padStart(width)} ${inert(state)}`)}  ${message}`];
    },
  );
}

/** What to do about each state that occurs among `entries`. `one` narrows the commands to their record. */
export function nextStepsView(automation: string, entries: LedgerEntry[], one: boolean): string[] {
  const name = inert(automation);
  const steps = OPEN_STATES.flatMap((state) => {
    const example = entries.find((entry) => entry.state === state);
    if (!example) return [];
    const key = shellOption('--key', example.item_key);
    const replay = `pawl replay ${name}${one ? ` ${key}` : ''}`;
    const byState: Record<OpenState, [string, string][]> = {
      retrying: [['Retries run by themselves; to try now', `${replay} --state retrying`]],
      waiting: [],
      uncertain: [
        ['If an uncertain item did not arrive', `pawl replay ${name} ${key}`],
        ['If it did', `pawl discard ${name} ${key}`],
      ],
      dead: [
        ['Once the cause is fixed', replay],
        ['To give up on a dead item', `pawl discard ${name} ${key}`],
      ],
    };
    return byState[state];
  });
  const [first] = entries;
  if (first && !one)
    steps.unshift(['To see an item in full', `pawl ledger ${name} ${shellOption('--key', first.item_key)}`]);
  return steps.length > 0 ? fields(steps) : ['Waiting items go on by themselves.'];
}

function causeOf({ error, reason }: LedgerEntry): string {
  return reason ? WAITING[reason] : (error?.message ?? '');
}
