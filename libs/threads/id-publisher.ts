import { JetStreamApiCodes, type MsgRequest } from '@nats-io/jetstream';
import { type Bus, bufferOf, isJetStreamError } from '#bus/bus';
import { subjects } from '#bus/subjects';
import type { Database } from '#database/database';
import { Guess } from '#database/guess';
import { type JsonObject, parseJson } from '#expression/json';
import { readEvent } from './domain/event.js';
import { idsOf, mergePacks, type Pack, withoutRepeats } from './domain/pack.js';
import { addIds, claimIds, type IdScope, lockIdMark, setIdMark } from './store/ids.js';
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
    for (let attempt = 1; ; attempt++) {
      try {
        const published = await this.#indexAndPublish(packs, ids, areNew);
        if (areNew) this.#allNew.note(true);
        return published;
      } catch (error) {
        if (areNew && (error as { code?: unknown }).code === UNIQUE_VIOLATION) this.#allNew.note(false);
        else if (attempt > 3 || !isJetStreamError(error, JetStreamApiCodes.StreamWrongLastSequence))
          throw error;
        else while (await this.#indexNextMessage());
        areNew = false;
      }
    }
  }

  /**
   * Indexing before the turn is taken would be up to a tenth faster. But an intake would then queue several transactions
   * for the turn, and if it froze, each of them would hold up the thread until its session was ended.
   */
  #indexAndPublish(packs: Pack[], ids: string[], areNew: boolean): Promise<Published> {
    const { database, bus, scope } = this;
    return database.transaction(async (transaction) => {
      const mark = await lockIdMark(transaction, scope);
      if (areNew) await addIds(transaction, scope, ids, mark.now);
      const { bytes, counts } = mergePacks(
        areNew ? packs : withoutRepeats(packs, await claimIds(transaction, scope, ids, mark.now)),
      );
      if (bytes.length === 0) return { seq: 0, counts };
      const { seq } = await bus.jetstream.publish(this.#subject, bytes, {
        expect: { lastSubjectSequence: mark.seq },
      });
      await setIdMark(transaction, scope, seq);
      return { seq, counts };
    });
  }

  /** Indexes the message after the mark, and says whether there was one. After a restore of Postgres there are many. */
  #indexNextMessage(): Promise<boolean> {
    const { database, bus, thread, scope } = this;
    const subject = this.#subject;
    const find = (query: object) => bus.manager.streams.getMessage(streamOf(thread), query as MsgRequest);
    return database.transaction(async (transaction) => {
      const mark = await lockIdMark(transaction, scope);
      const oldest = mark.now - scope.windowMs;
      let next = await find({ seq: mark.seq + 1, next_by_subj: subject });
      if (next && next.time.getTime() < oldest) {
        const seq = Math.max(next.seq, await firstSince(bus, thread, oldest));
        next = await find({ seq, next_by_subj: subject });
      }
      if (next) {
        const lines = bufferOf(next.data).toString().split('\n');
        const ids = lines.flatMap((line) => readEvent(parseJson(line) as JsonObject).id ?? []);
        await claimIds(transaction, scope, ids, next.time.getTime());
        await setIdMark(transaction, scope, next.seq);
        return true;
      }
      // A publish that had timed out may land just now, and the mark must not pass it unread.
      const last = await find({ last_by_subj: subject });
      const isUnread = last !== null && last.seq > mark.seq && last.time.getTime() >= oldest;
      if (!isUnread) await setIdMark(transaction, scope, last?.seq ?? 0);
      return false;
    });
  }
}
