import { randomUUID } from 'node:crypto';
import type { Json } from '#expression/json';
import type { Page, Pull } from '#plugin/source';

/** `at` is the cursor that a page is read from, and `rest` the place in it while it is given in parts. */
type Cursor = { at: Json; rest?: { read: string; from: number } };

const SMALLEST_PART = 2000;

/**
 * Gives a large page in parts, since a round takes several times the memory of its items. A part is only ever cut
 * from the reading that the earlier ones came from. Without that, the page is read again and given whole, and
 * fingerprints drop what has been delivered.
 */
export function inParts(read: (pull: Pull) => Promise<Page>): (pull: Pull) => Promise<Page> {
  let held: { read: string; page: Page } | undefined;
  return async (pull): Promise<Page> => {
    const { at = null, rest } = (pull.cursor ?? {}) as Partial<Cursor>;
    const isHeld = rest !== undefined && rest.read === held?.read;
    if (!isHeld) held = undefined;
    const reading = held ?? { read: randomUUID(), page: await read({ ...pull, cursor: at }) };
    const { page } = reading;
    const from = isHeld ? rest.from : 0;
    const end = rest && !isHeld ? Infinity : from + Math.max(pull.limit, SMALLEST_PART);
    const items = page.items.slice(from, end);
    held = end < page.items.length ? reading : undefined;
    if (!held) return { ...page, items, cursor: { at: page.cursor } };
    return { items, cursor: { at, rest: { read: held.read, from: end } }, more: true };
  };
}
