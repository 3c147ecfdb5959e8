import type { Bus } from '#bus/bus';
import { subjects } from '#bus/subjects';
import type { Database } from '#database/database';
import { pause } from '#host/repeat';
import { nextReady } from './store.js';

const LONGEST_SLEEP_MS = 2000;
/** How often workers are reminded of a slot that is due and still unclaimed. */
const REMINDER_MS = 50;

/** Tells workers the moment that a slot falls due or its lease runs out. */
export class SlotAlarm {
  #rescheduled = new AbortController();
  #reminders = 0;

  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly roles: readonly string[],
  ) {}

  /** A slot has a new deadline, which may be the earliest. */
  reschedule(): void {
    this.#rescheduled.abort();
  }

  /** Rings for what is due, then sleeps until the next deadline or `reschedule`. */
  async ring(stop: AbortSignal): Promise<void> {
    const { signal } = (this.#rescheduled = new AbortController());
    const upcoming = await nextReady(this.database, this.roles);
    const due = upcoming.filter(({ inMs }) => inMs <= 0);
    for (const { role } of due) this.bus.hint(subjects.slotsDue(role));
    this.#reminders = due.length > 0 ? this.#reminders + 1 : 0;
    const waits = upcoming.map(({ inMs }) =>
      inMs > 0 ? inMs + 1 : Math.min(REMINDER_MS, 5 * this.#reminders),
    );
    const wake = () => this.reschedule();
    stop.addEventListener('abort', wake);
    await pause(Math.min(LONGEST_SLEEP_MS, ...waits), signal);
    stop.removeEventListener('abort', wake);
  }
}
