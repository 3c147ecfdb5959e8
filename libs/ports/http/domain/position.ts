import { digest } from '../../digest.js';

/** Where a listing stands. It has the same few fields however long the listing is. */
export type Position = {
  /** The page to read next, from 1. */
  page: number;
  /** Its path, percent-encoded once more so that any text can be stored; null for the first page. */
  path: string | null;
  /** Digests of one earlier page's path and records. */
  landmark: [string, string | null] | null;
  /** How many pages in a row have had no records. */
  empty: number;
};

export const FIRST_PAGE: Position = { page: 1, path: null, landmark: null, empty: 0 };

const MOST_EMPTY_PAGES = 1000;
const LONGEST_PATH = 16_384;

/**
 * The position after a page, or why the listing cannot go on. The landmark moves at pages 1, 2, 4, 8 and so on
 * (Brent's method), so a loop of any length meets it within three times the pages that lead to its first repeat.
 */
export function advance(
  { page, landmark, empty }: Position,
  read: { path: string; records: string | null; next: string },
): Position | string {
  const [here, next] = [digest(read.path), digest(read.next)];
  if (next === here || next === landmark?.[0]) return 'it leads back to a page that has been read';
  if (read.records !== null && read.records === landmark?.[1])
    return 'it has the same records as an earlier page, so the API may not know the parameter in "next"';
  if (read.records === null && empty + 1 >= MOST_EMPTY_PAGES)
    return `it is the last of ${MOST_EMPTY_PAGES} empty pages in a row, and "next" still gives no null`;
  if (read.next.length > LONGEST_PATH)
    return `its link to the next one is longer than ${LONGEST_PATH} characters`;
  return {
    page: page + 1,
    path: encodeURIComponent(read.next.toWellFormed()),
    landmark: Number.isInteger(Math.log2(page)) ? [here, read.records] : landmark,
    empty: read.records === null ? empty + 1 : 0,
  };
}
