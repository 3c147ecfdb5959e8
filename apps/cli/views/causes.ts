import { clip, count } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { paint } from '../terminal/paint.js';

const CAUSES_SHOWN = 8;
export const LONGEST_CAUSE = 400;

export interface Cause {
  /** Causes of different kinds are never one. */
  kind: string;
  message: string;
  /** The name of what it befell, which its message may repeat. */
  subject: string;
}

/** The commonest causes first. Messages that differ only in their numbers or their subject are one cause. */
export function causesView<Item>(
  items: Item[],
  causeOf: (item: Item) => Cause,
  view: (group: [Item, ...Item[]], message: string) => string[],
): string[] {
  const groups = Map.groupBy(items, (item) => {
    const { kind, message, subject } = causeOf(item);
    const words = message.slice(0, LONGEST_CAUSE).split(/([^\w-]+)/);
    return `${kind} ${words.map((word) => (word === subject || /\d/.test(word) ? '#' : word)).join('')}`;
  });
  const ranked = ([...groups.values()] as [Item, ...Item[]][]).sort((a, b) => b.length - a.length);
  const lines = ranked
    .slice(0, CAUSES_SHOWN)
    .flatMap((group) => view(group, inert(clip(causeOf(group[0]).message, LONGEST_CAUSE))));
  const others = ranked.length - CAUSES_SHOWN;
  return others > 0 ? [...lines, paint.dim(`and ${count(others)} more`)] : lines;
}
