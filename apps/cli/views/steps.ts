import { textIn } from '#client/json-parts';
import type { StepEntry } from '#client/run-answers';
import { type Entries, stateOf, tally } from '#client/runs';
import { stringifyJson } from '#expression/json';
import { clip, count } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { paint } from '../terminal/paint.js';
import { indented } from '../terminal/table.js';

const ITERATIONS_LISTED = 10;
const LONGEST_ITEM = 40;

/** In the order in which they stand for a whole `forEach`. */
const MARKS = {
  uncertain: paint.red('?'),
  'awaiting approval': paint.yellow('?'),
  running: paint.cyan('…'),
  retrying: paint.yellow('…'),
  waiting: paint.yellow('…'),
  pending: paint.dim('·'),
  failed: paint.red('✗'),
  succeeded: paint.green('✓'),
  guarded: '–',
  dependency: '–',
};

export function wordOf(entry: StepEntry): keyof typeof MARKS {
  const state = stateOf(entry);
  return state === 'approval' ? 'awaiting approval' : state === 'skipped' ? 'dependency' : state;
}

export function stepView(step: Entries): string[] {
  return markedView(step, MARKS, wordOf, 'succeeded');
}

/** One line for a step. Where its iterations differ it counts them, and lists them if they are few. */
export function markedView<Entry extends Place, Key extends string>(
  step: Entries<Entry>,
  marks: Record<Key, string>,
  keyOf: (entry: Entry) => Key,
  unsaid?: Key,
): string[] {
  const line = (key: Key, label: string) =>
    `${marks[key]} step ${inert(label)}${key === unsaid ? '' : ` (${key})`}`;
  const [first] = step;
  const tallies = tally(step.map(keyOf), Object.keys(marks) as Key[]);
  const [lead] = tallies[0]!;
  if (first.index === null || (tallies.length === 1 && marks[lead] === MARKS.guarded))
    return [line(lead, first.name)];
  const listed = tallies.length > 1 && step.length <= ITERATIONS_LISTED ? step : [];
  return [
    `${marks[lead]} step ${inert(first.name)}: ${tallyText(tallies)}`,
    ...indented(
      listed.map((entry) =>
        `${line(keyOf(entry), labelOf(entry))} ${paint.dim(inert(itemOf(entry)))}`.trimEnd(),
      ),
    ),
  ];
}

function tallyText(tallies: [string, number][]): string {
  return tallies
    .map(([key, number]) => `${count(number)} ${key === 'dependency' ? 'skipped' : key}`)
    .join(', ');
}

export function statesText(entries: StepEntry[]): string {
  return tallyText(tally(entries.map(wordOf), Object.keys(MARKS)));
}

export type Place = Pick<StepEntry, 'name' | 'index' | 'item'>;

export function labelOf({ name, index }: Place): string {
  return index === null ? name : `${name}[${index}]`;
}

export function itemOf({ item }: Place): string {
  return item === undefined ? '' : clip(textIn(item) || stringifyJson(item), LONGEST_ITEM);
}

export function placeText(place: Place): string {
  return inert(`${labelOf(place)} ${itemOf(place)}`.trimEnd());
}
