import { describeFinding } from '#documents/domain/finding';
import { ExpressionError } from '#expression/compile';
import { canonicalJson, type Json } from '#expression/json';
import { DriveFault } from '#plugin/outcome';
import type { KeyPage, Page, Pull, Pullable } from '#plugin/source';
import { digest } from '../digest.js';
import type { PagesConfig } from './domain/pages-config.js';
import { FIRST_PAGE, type Position } from './domain/position.js';
import { itemsOf, keyOfRecord } from './domain/records.js';
import { later, type Mark, markOf, notAfter, withOverlap } from './domain/since.js';
import { inParts } from './in-parts.js';
import { PageFault, type PageReader, type ReadPage } from './page-reader.js';

type Cursor = Position & {
  /** Counts the listings that have begun. */
  listing: number;
  /** A digest of the config that the marks were taken under. */
  basis: string;
  /** Every change up to this mark has been read. */
  since: string | null;
  /** The latest mark that this listing has met. */
  high: string | null;
  /** That of the listing before, if this one is its second reading. */
  pending: string | null;
  /** When the position was reached. */
  reachedAt: number;
  /** The page's records are delivered, but it leads nowhere. */
  isStuck: boolean;
  /** The listing before was given up. */
  isRestart: boolean;
  /** This listing leaves out `since`, to find records that have turned up with an older mark. */
  isWhole?: boolean;
};

/** How long a later page may go on failing before the listing starts over, in case its token has expired. */
const PATIENCE_MS = { deadEnd: 60_000, other: 900_000 };

/** Lists an API again and again. All that it remembers is in the cursor. */
export class Listings implements Pullable {
  readonly #basis: string;

  constructor(
    private readonly config: PagesConfig,
    private readonly reader: PageReader,
  ) {
    const { next, since } = config;
    this.#basis = digest(canonicalJson([next, since?.param, since?.value, since?.initial]));
  }

  readonly pull = inParts((pull) => this.#readPage(pull));

  async #readPage({ cursor: given, signal }: Pull): Promise<Page> {
    const stored = given as Cursor | null;
    const cursor =
      stored?.basis === this.#basis ? stored : this.#after({ listing: stored?.listing ?? 0, since: null });
    try {
      const read = await this.reader.read(cursor, this.#sinceToSend(cursor), signal);
      if ('waitMs' in read) return { items: [], cursor: given, more: false, againInMs: read.waitMs };
      return this.#pageOf(cursor, read);
    } catch (error) {
      if (signal.aborted || !shouldRestart(cursor, error)) throw error;
      return {
        items: [],
        cursor: { ...this.#after(cursor), pending: cursor.pending, isRestart: true },
        more: true,
      };
    }
  }

  async pullKeys({ cursor, signal }: Pull): Promise<KeyPage> {
    const position = (cursor as Position | null) ?? FIRST_PAGE;
    const read = await this.reader.read(position, null, signal);
    if ('waitMs' in read) return { keys: [], cursor, done: false, againInMs: read.waitMs };
    if (read.next instanceof PageFault) throw read.next;
    const keys = read.records.map((record) => {
      const key = keyOfRecord(this.reader.expressions.key, record);
      if (typeof key === 'string') return key;
      const what = `nothing is deleted while a record has no key, since it may be any of the missing ones: ${key.lack}`;
      throw this.reader.fault(position.page, 'invalid_key', what);
    });
    return { keys, cursor: read.next, done: read.next === null };
  }

  reread(cursor: Json): Json {
    const { at } = (cursor ?? {}) as { at?: Cursor | null };
    return at?.since ? { at: { ...at, isWhole: true } } : cursor;
  }

  async close(): Promise<void> {}

  #pageOf(cursor: Cursor, read: ReadPage): Page {
    const { next } = read;
    if (next instanceof PageFault && cursor.isStuck) throw next;
    const high = this.#highest(cursor, read)?.text ?? null;
    const items = itemsOf(read.records, this.reader.expressions.key, cursor.listing, cursor.page);
    if (next instanceof PageFault) return { items, cursor: { ...cursor, isStuck: true }, more: true };
    if (next)
      return {
        items,
        cursor: { ...cursor, ...next, high, reachedAt: Date.now(), isStuck: false },
        more: true,
      };
    // While several pages are read, a change can land on an earlier one, or shift a record onto it. So their
    // mark counts only after a second reading, which began later than every change up to that mark.
    const { listing, since, pending } = cursor;
    const latest = (mark: string | null) => later(markOf(since), markOf(mark))?.text ?? null;
    if (cursor.page > 1 && pending === null && latest(high) !== since)
      return { items, cursor: { ...this.#after(cursor), pending: high }, more: true };
    return {
      items,
      cursor: this.#after({ listing, since: latest(cursor.page > 1 ? pending : high) }),
      more: false,
    };
  }

  /** The start of the next listing. */
  #after({ listing, since }: Pick<Cursor, 'listing' | 'since'>): Cursor {
    const fresh = { high: null, pending: null, reachedAt: Date.now(), isStuck: false, isRestart: false };
    return { ...FIRST_PAGE, ...fresh, listing: listing + 1, basis: this.#basis, since };
  }

  #sinceToSend({ since, isWhole }: Cursor): Json {
    const { initial = null, overlap } = this.config.since ?? {};
    const mark = isWhole ? null : markOf(since);
    return mark ? later(withOverlap(mark, overlap), markOf(initial))!.text : initial;
  }

  /** A record without a usable mark only holds the listing back, unless no record has ever had one. */
  #highest(cursor: Cursor, { records, scope }: ReadPage): Mark | null {
    if (!this.config.since) return null;
    let high = markOf(cursor.high);
    let flaw: (() => string) | undefined;
    for (const payload of records) {
      try {
        const value = this.reader.expressions.since({ ...scope, payload });
        const mark = markOf(value);
        high = later(high, mark);
        if (!mark && value !== null)
          flaw ??= () =>
            `source.config.since.value must give an RFC 3339 time or a number, not ${this.reader.show(value)}`;
      } catch (error) {
        if (!(error instanceof ExpressionError)) throw error;
        flaw ??= () => describeFinding(error);
      }
    }
    if (flaw && !high && cursor.since === null) throw this.reader.fault(cursor.page, 'invalid_page', flaw());
    return high && notAfter(high, Date.now(), this.config.since.overlap);
  }
}

/** An API may refuse an expired page token with any status, or even in the body of a 200. */
function shouldRestart({ page, reachedAt, isRestart }: Cursor, error: unknown): boolean {
  if (page === 1 || !(error instanceof DriveFault)) return false;
  const status = error instanceof PageFault ? error.status : undefined;
  const isRefused = status !== undefined && status >= 400 && status < 500 && status !== 408;
  if (isRefused && !isRestart) return true;
  const isOutage = error.code === 'source_down' || error.code === 'token_unavailable';
  return (
    !isOutage &&
    Date.now() - reachedAt > PATIENCE_MS[isRefused || error.code === 'listing_loops' ? 'deadEnd' : 'other']
  );
}
