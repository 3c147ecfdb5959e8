import { JetStreamApiCodes, type MsgRequest } from '@nats-io/jetstream';
import { type Bus, bufferOf, isJetStreamError } from '#bus/bus';
import { subjects } from '#bus/subjects';
import type { Database } from '#database/database';
import { Guess } from '#database/guess';
import type { Queryable } from '#database/statement';
import { type JsonObject, parseJson } from '#expression/json';
import { readEvent } from './domain/event.js';
import { idsOf, type Merged, mergePacks, type Pack, withoutRepeats } from './domain/pack.js';
import { addIds, claimIds, type IdScope, moveIdMark, takeIdMark } from './store/ids.js';
import { firstSince, streamOf } from './store/streams.js';

const MANY_IDS = 100;
const UNIQUE_VIOLATION = '23505';

/** A message of a thread, with how many events of each pack it holds. */
export interface Published {
  seq: number;
  counts: number[];
}

/**
 * Publishes packs without the events whose ids the thread has seen. One transaction indexes the ids, publishes, and
 * moves the thread's mark to the new message. A crash before its commit leaves that message unindexed. The next
 * publish expects the marked message to be the last, fails, indexes what follows it and tries again.
 */
export class IdPublisher {
  readonly #allNew = new Guess();
  readonly #subject: string;

  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly thread: string,
    private readonly scope: IdScope,
  ) {
    this.#subject = subjects.threadLinesWithIds(thread);
  }

  async publish(packs: Pack[]): Promise<Published> {
    const ids = idsOf(packs);
    let areNew = ids.length >= MANY_IDS && this.#allNew.isWorthTrying();
    const index = async (transaction: Queryable): Promise<Merged> => {
      if (!areNew) return mergePacks(withoutRepeats(packs, await claimIds(transaction, this.scope, ids)));
      await addIds(transaction, this.scope, ids);
      this.#allNew.note(true);
      return mergePacks(packs);
    };
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.database.transaction(async (transaction) =>
          this.#publishInTurn(transaction, await index(transaction)),
        );
      } catch (error) {
        if (areNew && (error as { code?: unknown }).code === UNIQUE_VIOLATION) this.#allNew.note(false);
        else if (attempt > 3 || !isJetStreamError(error, JetStreamApiCodes.StreamWrongLastSequence))
          throw error;
        else while (await this.#indexNextMessage());
        areNew = false;
      }
    }
  }

  /** The turn is taken only now, so that one append indexes its ids while another publishes. */
  async #publishInTurn(transaction: Queryable, { bytes, counts }: Merged): Promise<Published> {
    if (bytes.length === 0) return { seq: 0, counts };
    const { seq: mark } = await takeIdMark(transaction, this.scope);
    const { seq } = await this.bus.jetstream.publish(this.#subject, bytes, {
      expect: { lastSubjectSequence: mark },
    });
    await moveIdMark(transaction, this.scope, mark, seq);
    return { seq, counts };
  }

  /**
   * Indexes the message after the mark, and says whether there was one. After a restore of Postgres there are many.
   * It must not hold the turn meanwhile: an append that has indexed one of these ids may be waiting for that.
   */
  async #indexNextMessage(): Promise<boolean> {
    const { database, bus, thread, scope } = this;
    const subject = this.#subject;
    const find = (query: object) => bus.manager.streams.getMessage(streamOf(thread), query as MsgRequest);
    const mark = await takeIdMark(database, scope);
    const oldest = mark.now - scope.windowMs;
    let next = await find({ seq: mark.seq + 1, next_by_subj: subject });
    if (next && next.time.getTime() < oldest) {
      const seq = Math.max(next.seq, await firstSince(bus, thread, oldest));
      next = await find({ seq, next_by_subj: subject });
    }
    if (next) {
      const lines = bufferOf(next.data).toString().split('\n');
      const ids = lines.flatMap((line) => readEvent(parseJson(line) as JsonObject).id ?? []);
      await claimIds(database, scope, ids, next.time.getTime());
      await moveIdMark(database, scope, mark.seq, next.seq);
      return true;
    }
    // A publish that had timed out may land just now, and the mark must not pass it unread.
    const last = await find({ last_by_subj: subject });
    const isUnread = last !== null && last.seq > mark.seq && last.time.getTime() >= oldest;
    if (!isUnread) await moveIdMark(database, scope, mark.seq, last?.seq ?? 0);
    return false;
  }
}
