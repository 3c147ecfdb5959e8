import type { LedgerEntry, OpenState, WaitingReason } from '#client/answers';
import { ago, clip, count, due, shellOption } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { paint } from '../terminal/paint.js';
import { type Column, fields, indented, table } from '../terminal/table.js';

export const OPEN_STATES: OpenState[] = ['retrying', 'waiting', 'uncertain', 'dead'];

const CAUSES_SHOWN = 8;
const LONGEST_CAUSE = 400;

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
  const details: [string, string | null][] = [
    ['cause', causeOf(entry) + (error ? ` (${error.code})` : '')],
    ['change', `${entry.op}, on drive ${entry.drive}`],
    ['tries', count(entry.attempts)],
    ['next', next && due(next, now)],
    ['updated', `${entry.updated_at} (${ago(entry.updated_at, now)})`],
    ['delivery key', entry.delivery_key],
  ];
  return [
    `${paint.bold(inert(key))}  ${stateColor(state)(inert(state))}`,
    ...indented(fields(details.flatMap(([label, value]) => (value ? [[label, inert(value)]] : [])))),
  ];
}

/** The commonest causes first. Messages that differ only in their numbers or their record's key are one cause. */
export function causesView(entries: LedgerEntry[]): string[] {
  const causes = new Map<string, { example: LedgerEntry; items: number }>();
  for (const entry of entries) {
    const words = causeOf(entry)
      .slice(0, LONGEST_CAUSE)
      .split(/([^\w-]+)/);
    const shape = words.map((word) => (word === entry.item_key || /\d/.test(word) ? '#' : word)).join('');
    const id = `${entry.state} ${entry.error?.code} ${shape}`;
    const cause = causes.get(id) ?? { example: entry, items: 0 };
    cause.items += 1;
    causes.set(id, cause);
  }
  const ranked = [...causes.values()].sort((a, b) => b.items - a.items);
  const width = count(entries.length).length;
  const lines = ranked.slice(0, CAUSES_SHOWN).map(({ example, items }) => {
    const tally = stateColor(example.state)(`${count(items).padStart(width)} ${inert(example.state)}`);
    return `${tally}  ${inert(clip(causeOf(example), LONGEST_CAUSE))}`;
  });
  const others = ranked.length - CAUSES_SHOWN;
  return others > 0 ? [...lines, paint.dim(`and ${count(others)} more`)] : lines;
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
