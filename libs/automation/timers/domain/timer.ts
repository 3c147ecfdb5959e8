import type { Schedule } from '#plugin/schedule';
import type { Page, PageItem, Pullable } from '#plugin/source';
import { compileCadence, type Next } from './cadence.js';

export type Occurrence = { at: number; change: string };

export type TimerCursor = {
  /** Occurrences up to here have been dealt with. Null while an interval waits for its firing to end. */
  after: number | null;
  /** Committed before they are delivered, so that no outage and no `catch_up` can lose one that was due. */
  pending: Occurrence[];
};

/** As long as a dead worker's drives may take to resume. An occurrence that is later than this was missed. */
const GRACE_MS = 10_000;
const MOST_PENDING = 1000;

/** For a schedule that is new or has changed. An instant that has just passed counts as missed, not as never due. */
export function startOf({ once }: Schedule, now: number): number {
  return once === undefined ? now : 0;
}

/** A schedule as a source. */
export class Timer implements Pullable {
  readonly #next: Next;

  constructor(
    private readonly schedule: Schedule,
    private readonly now: () => number,
  ) {
    this.#next = compileCadence(schedule);
  }

  pull({ cursor, limit }: { cursor: unknown; limit: number }): Promise<Page> {
    const { after, pending } = cursor as TimerCursor;
    return Promise.resolve(pending.length > 0 ? this.#fire(after, pending, limit) : this.#look(after));
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  #fire(after: number | null, pending: Occurrence[], limit: number): Page {
    const rest = pending.slice(limit);
    const isBehind = this.schedule.catch_up === 'all' && after !== null && this.#next(after) <= this.now();
    const cursor = { after: this.schedule.interval && !isBehind ? null : after, pending: rest };
    const items = pending.slice(0, limit).map((occurrence) => this.#itemOf(occurrence));
    return { items, cursor, more: rest.length > 0, againInMs: 0 };
  }

  #look(since: number | null): Page {
    const now = this.now();
    const { due, after } = this.#dueBetween(since ?? now, now);
    const pending = due.map((at) => ({ at, change: String(at) }));
    return {
      items: [],
      cursor: { after, pending },
      more: due.length > 0,
      againInMs: this.#next(after) - now,
    };
  }

  #dueBetween(after: number, now: number): { due: number[]; after: number } {
    const { catch_up = 'latest' } = this.schedule;
    const due: number[] = [];
    if (this.#next(after) > now) return { due, after };
    if (catch_up === 'all') {
      for (let at = this.#next(after); at <= now && due.length < MOST_PENDING; at = this.#next(at))
        due.push(at);
      return { due, after: due.at(-1)! };
    }
    const latest = this.#latest(after, now);
    const isOnTime = now - latest <= Math.min(GRACE_MS, (this.#next(latest) - latest) / 2);
    return { due: isOnTime || catch_up === 'latest' ? [latest] : [], after: latest };
  }

  /** Looks back in growing steps, so that a long outage of a frequent schedule takes no long walk. */
  #latest(after: number, now: number): number {
    const first = this.#next(after);
    if (this.schedule.interval) return now - ((now - first) % (first - after));
    let latest = Infinity;
    for (let span = 1; latest > now; span *= 4) latest = this.#next(Math.max(after, now - span));
    while (this.#next(latest) <= now) latest = this.#next(latest);
    return latest;
  }

  #itemOf({ at, change: own }: Occurrence): PageItem {
    // Schedules share their sink, which may keep a record for each `item.id` or `item.key`.
    const change = `${this.schedule.name}-${own}`;
    const occurredAt = new Date(at).toISOString();
    const payload = { schedule: this.schedule.name, due_at: occurredAt, ...this.schedule.payload };
    return {
      change,
      load: () => ({ change, id: null, key: null, op: 'upsert', type: null, occurredAt, payload }),
    };
  }
}
