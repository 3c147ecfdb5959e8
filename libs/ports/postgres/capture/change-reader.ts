import type { Json } from '#expression/json';
import type { KeyPage, Page, Pull, Pullable } from '#plugin/source';
import { type Entry, isBefore, type Position } from '../domain/change-queue.js';
import { attachedSince, isConverted, isRewritten, type Layout } from '../domain/layout.js';
import { lsnText, parseLsn, type StreamedColumn } from '../domain/pgoutput.js';
import { listKeys } from '../read/scan.js';
import { type LateStart, unsupportedStart } from '../read/source-port.js';
import type { TableReader } from '../read/table-reader.js';
import { ChangeItems, whenVisible } from './change-items.js';
import { ChangeStream } from './change-stream.js';
import { type Copy, copyPage, WHOLE_COPY } from './copy.js';
import type { Slot } from './slot.js';

type Cursor = {
  lsn: string;
  skip: number;
  layout: Layout;
  /** While there is one, the position waits. */
  copy: Copy | null;
  /** A copy that starts once the position is at `lsn`. Before that, older changes would undo what it delivers. */
  owed: { lsn: string; only: Copy['only'] } | null;
};

/** How often the slot and the table are looked at, and an idle cursor follows the log unless that grows fast. */
const REVIEW_MS = 10_000;
const IDLE_LOG_BYTES = 16 * 1024 * 1024;
/** How long a pull waits for changes that the server is known to have. */
const CATCH_UP_MS = 3000;

const positionOf = ({ lsn, skip }: Cursor): Position => ({ lsn: parseLsn(lsn), skip });
const movedTo = (cursor: Cursor, { lsn, skip }: Position): Cursor => ({ ...cursor, lsn: lsnText(lsn), skip });

export class ChangeReader implements Pullable {
  #stream: ChangeStream | undefined;
  #items: ChangeItems | undefined;
  /** The forms of the table in the log that the catalog has been read since. */
  readonly #known = new WeakSet<StreamedColumn[]>();
  #logEnd = 0n;
  #reviewAt = 0;
  #followAt = 0;

  constructor(
    private readonly table: TableReader,
    private readonly slot: Slot,
  ) {}

  async pull(pull: Pull): Promise<Page> {
    const cursor = pull.cursor as Cursor | LateStart | null;
    if (!cursor || 'from' in cursor) return this.#begin(cursor, pull.signal);
    try {
      return await (cursor.copy ? this.#copy(cursor, cursor.copy, pull) : this.#follow(cursor, pull));
    } catch (error) {
      if (!pull.signal.aborted) await this.close();
      throw error;
    }
  }

  pullKeys(pull: Pull): Promise<KeyPage> {
    return listKeys(this.table, pull);
  }

  committed(cursor: Json): void {
    const { lsn } = (cursor ?? {}) as Partial<Cursor>;
    if (lsn !== undefined) this.#stream?.confirm(parseLsn(lsn));
  }

  async close(): Promise<void> {
    const stream = this.#stream;
    this.#stream = undefined;
    await stream?.close();
  }

  async #begin(start: LateStart | null, signal: AbortSignal): Promise<Page> {
    if (start && start.from !== 'now')
      throw unsupportedStart('Postgres keeps no changes from before a slot is made');
    // Taken first, so that a rewrite while the slot is made shows.
    const { layout } = await this.table.read(signal, (reading) => Promise.resolve(reading));
    const { lsn, xid } = await this.slot.create(signal);
    const copy = start ? null : { ...WHOLE_COPY, upTo: { xid, storage: layout.storage } };
    return { items: [], cursor: { lsn, skip: 0, layout, copy, owed: null } satisfies Cursor, more: true };
  }

  async #copy(cursor: Cursor, copy: Copy, pull: Pull): Promise<Page> {
    if (performance.now() >= this.#reviewAt) {
      await this.slot.verify(parseLsn(cursor.lsn), pull.signal);
      this.#reviewAt = performance.now() + REVIEW_MS;
    }
    return this.table.read(pull.signal, async (reading) => {
      const { layout, columns } = reading;
      if (isRewritten(cursor.layout, layout, columns)) {
        // The rest is left for the review, whose copy comes after the log.
        const { parts, storage, altered } = cursor.layout;
        const known = { ...layout, parts, storage, altered };
        return { items: [], cursor: { ...cursor, layout: known, copy: WHOLE_COPY }, more: true };
      }
      const { items, rest } = await copyPage(reading, copy, pull);
      if (!rest) this.#reviewAt = 0;
      return { items, cursor: { ...cursor, copy: rest }, more: true };
    });
  }

  async #follow(cursor: Cursor, pull: Pull): Promise<Page> {
    const { signal, limit, maxBytes, waitMs } = pull;
    const position = positionOf(cursor);
    if (cursor.owed && position.lsn >= parseLsn(cursor.owed.lsn)) {
      const copy = { ...WHOLE_COPY, only: cursor.owed.only };
      return { items: [], cursor: { ...cursor, copy, owed: null }, more: true };
    }
    const isOpen = this.#stream?.seek(position) ?? false;
    if (!isOpen) await this.close();
    if (!isOpen || performance.now() >= this.#reviewAt) {
      this.#logEnd = await this.slot.verify(position.lsn, signal, { takeOver: !isOpen });
      this.#reviewAt = performance.now() + REVIEW_MS;
      cursor = await this.#review(cursor, [], signal);
    } else if (waitMs === 0 && this.#stream!.queue.entries.length === 0)
      this.#logEnd = await this.slot.logEnd(signal);
    const stream = (this.#stream ??= new ChangeStream(this.table.client, this.slot.name, position));
    const { queue } = stream;
    const isCaughtUp = () => queue.hasReached(this.#logEnd);
    const hasMore = () => !isCaughtUp() || cursor.owed !== null;
    await stream.until(() => queue.entries.length > 0, waitMs, signal);
    await stream.until(() => isCaughtUp() || queue.holds(limit, maxBytes), CATCH_UP_MS, signal);

    const entries = leading(queue.entries, pull);
    if (entries.length === 0) return { items: [], cursor: this.#idle(cursor, queue.end), more: hasMore() };
    if (!entries[0]!.row)
      return { items: [], cursor: movedTo(cursor, entries[0]!), more: true, truncated: true };
    if (entries.some(({ columns }) => !this.#known.has(columns)))
      cursor = await this.#review(cursor, entries, signal);
    const { items, count } = await this.#items!.of(entries, pull);
    const isAll = count === queue.entries.length;
    this.#followAt = performance.now() + REVIEW_MS;
    return {
      items,
      cursor: movedTo(cursor, isAll ? queue.end : entries[count - 1]!),
      more: !isAll || hasMore(),
    };
  }

  /** Reads the catalog as of these changes. Rows that have changed without a word in the log are copied again. */
  async #review(cursor: Cursor, entries: Entry[], signal: AbortSignal): Promise<Cursor> {
    if (entries.length > 0)
      await this.table.client.reading(signal, (session) => whenVisible(session, entries, signal));
    this.table.forget();
    const reading = await this.table.read(signal, (found) => Promise.resolve(found));
    const { layout, columns } = reading;
    this.#items = new ChangeItems(this.table, reading);
    for (const entry of entries) this.#known.add(entry.columns);
    const isWhole = isRewritten(cursor.layout, layout, columns) || isConverted(cursor.layout, layout);
    const attached = attachedSince(cursor.layout, layout);
    if (!isWhole && attached.length === 0) return { ...cursor, layout };
    const { only: earlier = [] } = cursor.owed ?? {};
    const only = isWhole || earlier === null ? null : [...earlier, ...attached];
    this.#logEnd = await this.slot.logEnd(signal);
    return { ...cursor, layout, owed: { lsn: lsnText(this.#logEnd), only } };
  }

  /** Each move of the cursor is a commit, so writes to other tables move it only now and then. */
  #idle(cursor: Cursor, end: Position): Cursor {
    const position = positionOf(cursor);
    const isDue =
      cursor.owed || performance.now() >= this.#followAt || end.lsn - position.lsn > IDLE_LOG_BYTES;
    if (!isDue || !isBefore(position, end)) return cursor;
    this.#followAt = performance.now() + REVIEW_MS;
    return movedTo(cursor, end);
  }
}

/** The entries of one page. A TRUNCATE has a page to itself. */
function leading(entries: Entry[], { limit, maxBytes }: Pull): Entry[] {
  if (entries[0]?.row === null) return entries.slice(0, 1);
  let count = 0;
  for (let bytes = 0; count < limit && bytes < maxBytes && entries[count]?.row; count++)
    bytes += entries[count]!.bytes;
  return entries.slice(0, count);
}
