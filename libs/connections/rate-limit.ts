import { type Queryable, statement, toMs } from '#database/statement';
import { parseDuration } from '#documents/domain/duration';
import { pause } from '#host/repeat';

/** The milliseconds between requests at a rate such as 10 (a second), "10/s" or "600/1m"; NaN for a bad one. */
export function intervalOf(rate: number | string): number {
  const [count, per = 's', ...rest] = String(rate).split('/');
  const interval = parseDuration(/^\d/.test(per) ? per : `1${per}`) / Number(count);
  return rest.length === 0 && interval > 0 && interval < Infinity ? interval : NaN;
}

/** A turn is reserved only this far ahead, so one that its round no longer wants wastes little. */
const HORIZON_MS = 250;

const HORIZON = `(clock_timestamp() + interval '${HORIZON_MS} ms')`;
const INTERVAL = `$2::float8 * interval '1 ms'`;

/** A next turn more than one interval past the horizon dates from a slower limit, and no longer binds. */
const RESERVE = statement<{ waitMs: number }>(
  'reserve-request',
  `insert into pawl.connection_rates as rate values ($1, clock_timestamp() + ${INTERVAL})
   on conflict (connection_id) do update
     set next_at = greatest(least(rate.next_at, ${HORIZON}), clock_timestamp()) + ${INTERVAL}
     where rate.next_at not between ${HORIZON} and ${HORIZON} + ${INTERVAL}
   returning ${toMs(`next_at - clock_timestamp() - ${INTERVAL}`)} as "waitMs"`,
);

/** Spaces a connection's requests evenly, across all replicas. */
export class RateLimit {
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly database: Queryable,
    private readonly connectionId: string,
    private readonly intervalMs: number,
  ) {}

  /** Waits for a turn. False if `stop` aborted before one was reserved. */
  async take(stop: AbortSignal): Promise<boolean> {
    const reservation = this.#queue.then(() => this.#reserve(stop));
    this.#queue = reservation.catch(() => {});
    const waitMs = await reservation;
    if (waitMs !== null && waitMs > 0) await pause(waitMs);
    return waitMs !== null;
  }

  async #reserve(stop: AbortSignal): Promise<number | null> {
    while (!stop.aborted) {
      const [turn] = await this.database.query(RESERVE, [this.connectionId, this.intervalMs]);
      if (turn) return turn.waitMs;
      await pause(HORIZON_MS / 2, stop);
    }
    return null;
  }
}
