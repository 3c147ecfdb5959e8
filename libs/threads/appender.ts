import { JetStreamApiCodes, type MsgRequest } from '@nats-io/jetstream';
import { type Bus, bufferOf, isJetStreamError } from '#bus/bus';
import { subjects } from '#bus/subjects';
import { Batcher } from '#database/batcher';
import type { Database } from '#database/database';
import { Guess } from '#database/guess';
import { type JsonObject, parseJson } from '#expression/json';
import { readEvent } from './domain/event.js';
import { mergePacks, type Pack, PACK_LENGTH } from './domain/pack.js';
import { recordBatch } from './store/batches.js';
import { addIds, claimIds, type IdScope, lockIdMark, setIdMark } from './store/ids.js';
import { firstSince, streamOf } from './store/streams.js';

const MANY_IDS = 100;
/** A pack of this many bytes is worth a disk sync of its own. */
const FULL_BYTES = PACK_LENGTH / 2;
/** A message takes no further pack once it has this many. Full packs with ids thus share a turn at the index. */
const SHARED_BYTES = 2 * PACK_LENGTH;
const UNIQUE_VIOLATION = '23505';

interface Waiting {
  pack: Pack;
  since: number;
}

interface Stored {
  /** How many of the pack's events were new. */
  events: number;
  recorded: Promise<void> | undefined;
}

/** Stores the events of one thread. Packs that come at the same time share a message, and so a disk sync. */
export class Appender {
  readonly #batcher = new Batcher(
    (waiting: Waiting[]) => this.#unlessFailed(waiting),
    ({ pack }) => pack.bytes.length,
    SHARED_BYTES,
  );
  readonly #allNew = new Guess();
  #failure: { at: number; error: unknown } | undefined;

  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly thread: string,
    private readonly scope: IdScope,
  ) {}

  /** Stores packs in order, and answers with how many events were new. `onStored` hears of each pack's. */
  async store(packs: readonly Pack[], onStored?: (events: number) => void): Promise<number> {
    const stored: Stored[] = [];
    for (const pack of packs) {
      stored.push(await this.#storeOne(pack));
      onStored?.(stored.at(-1)!.events);
    }
    await Promise.all(stored.flatMap(({ recorded }) => recorded ?? []));
    return stored.reduce((sum, { events }) => sum + events, 0);
  }

  /** A full pack gains nothing by waiting for others. One with ids must wait for its turn at the index. */
  async #storeOne(pack: Pack): Promise<Stored> {
    if (pack.bytes.length >= FULL_BYTES && pack.ids.length === 0)
      return (await this.#storeTogether([pack]))[0]!;
    return this.#batcher.add({ pack, since: performance.now() });
  }

  /** In an outage each attempt takes a whole time-out, so those that waited behind one that failed fail with it. */
  async #unlessFailed(waiting: Waiting[]): Promise<Stored[]> {
    if (this.#failure && waiting.at(-1)!.since < this.#failure.at) throw this.#failure.error;
    return this.#storeTogether(waiting.map(({ pack }) => pack)).catch((error: unknown) => {
      this.#failure = { at: performance.now(), error };
      throw error;
    });
  }

  async #storeTogether(packs: Pack[]): Promise<Stored[]> {
    const hasIds = packs.some(({ ids }) => ids.length > 0);
    const { seq, counts } = await (hasIds ? this.#publishWithIds(packs) : this.#publish(packs));
    const total = counts.reduce((sum, count) => sum + count);
    // The count only refines the reported lag, so it cannot fail an append that is already durable.
    const recorded =
      total > 1 ? recordBatch(this.database, this.thread, seq, total).catch(() => {}) : undefined;
    return counts.map((events) => ({ events, recorded }));
  }

  async #publish(packs: Pack[]) {
    const { bytes, counts } = mergePacks(packs);
    const { seq } = await this.bus.jetstream.publish(subjects.threadLines(this.thread), bytes);
    return { seq, counts };
  }

  /**
   * Indexes the ids and publishes in one transaction. A crash between the publish and the commit leaves one
   * batch unindexed; the next publish expects the last indexed batch, fails, indexes that one and tries again.
   */
  async #publishWithIds(packs: Pack[]) {
    const ids = packs.length === 1 ? packs[0]!.ids : [...new Set(packs.flatMap((pack) => pack.ids))];
    let index = ids.length >= MANY_IDS && this.#allNew.isWorthTrying() ? addIds : claimIds;
    for (let attempt = 1; ; attempt++) {
      try {
        const published = await this.#indexAndPublish(packs, ids, index);
        if (index === addIds) this.#allNew.note(true);
        return published;
      } catch (error) {
        if (index === addIds && (error as { code?: unknown }).code === UNIQUE_VIOLATION)
          this.#allNew.note(false);
        else if (attempt > 3 || !isJetStreamError(error, JetStreamApiCodes.StreamWrongLastSequence))
          throw error;
        else while (await this.#indexNextBatch());
        index = claimIds;
      }
    }
  }

  #indexAndPublish(packs: Pack[], ids: string[], index: typeof claimIds) {
    const { database, bus, scope } = this;
    return database.transaction(async (transaction) => {
      const mark = await lockIdMark(transaction, scope);
      const { bytes, counts } = mergePacks(packs, await index(transaction, scope, ids, mark.now));
      if (bytes.length === 0) return { seq: 0, counts };
      const { seq } = await bus.jetstream.publish(subjects.threadLinesWithIds(this.thread), bytes, {
        expect: { lastSubjectSequence: mark.seq },
      });
      await setIdMark(transaction, scope, seq);
      return { seq, counts };
    });
  }

  /** Indexes the batch after the mark, and says whether there was one. After a restore of Postgres there are many. */
  #indexNextBatch(): Promise<boolean> {
    const { database, bus, thread: name, scope } = this;
    const subject = subjects.threadLinesWithIds(name);
    const find = (query: object) => bus.manager.streams.getMessage(streamOf(name), query as MsgRequest);
    return database.transaction(async (transaction) => {
      const mark = await lockIdMark(transaction, scope);
      const oldest = mark.now - scope.windowMs;
      let next = await find({ seq: mark.seq + 1, next_by_subj: subject });
      if (next && next.time.getTime() < oldest) {
        const seq = Math.max(next.seq, await firstSince(bus, name, oldest));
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
