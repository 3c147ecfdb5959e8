import { setImmediate } from 'node:timers/promises';
import type { Json } from '#expression/json';
import type { Page, PageItem, Pullable } from '#plugin/source';
import { pageBytes } from '../drives/domain/page-size.js';
import type { Prepared } from './domain/prepare.js';
import { prepareSome } from './prepare-some.js';

/** A page whose cursor is not yet committed, with the items that no round has settled. */
interface OpenPage {
  page: Page;
  ready: Prepared[];
  raw: PageItem[];
}

export interface Want {
  cursor: Json;
  ahead: readonly string[];
  limit: number;
  waitMs: number;
  timeoutMs: number;
}

/** Supplies a drive's fresh items. It keeps what a round leaves, and reads the next page while one is written. */
export class PageFeed {
  #open: OpenPage | undefined;
  #next: { limit: number; page: Promise<OpenPage> } | undefined;
  #pulling: AbortController | undefined;

  constructor(
    private readonly source: Pullable,
    private readonly prepare: (item: PageItem) => Prepared | null,
  ) {}

  /** Whether items are known to be waiting. */
  get hasMore(): boolean {
    return this.#open !== undefined;
  }

  /** Up to `count` items. `page` is given if they are all that is left of it. Follow with `settle`. */
  async take(want: Want, count: number): Promise<{ fresh: Prepared[]; wholePage: Page | null }> {
    const open = (this.#open ??= await this.#load(want));
    if (open.ready.length === 0) await this.#fill(open);
    const fresh = open.ready.splice(0, count);
    return { fresh, wholePage: open.ready.length + open.raw.length === 0 ? open.page : null };
  }

  /** Starts on the page after the open one. */
  prefetch(want: Omit<Want, 'cursor' | 'waitMs'>): void {
    if (this.#next || !this.#open?.page.more) return;
    // The wait lets the current page leave for the sink first.
    const cursor = this.#open.page.cursor;
    const page = setImmediate().then(() => this.#pull({ ...want, cursor, waitMs: 0 }));
    // A failure is met again by the pull that replaces this one.
    page.catch(() => {});
    this.#next = { limit: want.limit, page };
  }

  /** Takes back what the round left. */
  settle(left: Prepared[], wholePage: Page | null): void {
    if (wholePage && left.length === 0) this.#open = undefined;
    else if (this.#open) this.#open.ready = [...left, ...this.#open.ready];
  }

  committed(cursor: Json): void {
    this.source.committed?.(cursor);
  }

  /** Ends a pull that is waiting for news. */
  interrupt(): void {
    this.#pulling?.abort(INTERRUPTED);
  }

  async close(): Promise<void> {
    this.interrupt();
    await this.#next?.page.catch(() => {});
    await this.source.close();
  }

  async #load(want: Want): Promise<OpenPage> {
    const next = this.#next;
    this.#next = undefined;
    const page = await next?.page.catch(() => undefined);
    // A page must not be larger than the committed size says, or its resend after a crash could be shorter.
    return page && next!.limit <= want.limit ? page : this.#pull(want);
  }

  async #pull({ cursor, ahead, limit, waitMs, timeoutMs }: Want): Promise<OpenPage> {
    const pulling = (this.#pulling = new AbortController());
    const expire = () => pulling.abort(new Error("it did not answer before the round's deadline"));
    const timer = setTimeout(expire, waitMs + timeoutMs);
    try {
      const page = await this.source.pull({
        cursor,
        limit,
        maxBytes: pageBytes(limit),
        waitMs,
        signal: pulling.signal,
      });
      const settled = new Set(ahead);
      const open = {
        page,
        ready: [],
        raw: settled.size > 0 ? page.items.filter(({ change }) => !settled.has(change)) : page.items,
      };
      await this.#fill(open);
      return open;
    } finally {
      clearTimeout(timer);
    }
  }

  async #fill(open: OpenPage): Promise<void> {
    ({ prepared: open.ready, rest: open.raw } = await prepareSome(open.raw, this.prepare));
  }
}

export const INTERRUPTED = new Error('The pull was interrupted.');
