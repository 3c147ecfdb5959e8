import type { Bus } from '#bus/bus';
import { subjects } from '#bus/subjects';
import { Batcher } from '#database/batcher';
import type { Database } from '#database/database';
import { hasIds, mergePacks, type Pack, PACK_LENGTH } from './domain/pack.js';
import { IdPublisher, type Published } from './id-publisher.js';
import { recordBatch } from './store/batches.js';
import type { IdScope } from './store/ids.js';

/** A pack of this many bytes is worth a disk sync of its own. */
const FULL_BYTES = PACK_LENGTH / 2;
/** A message takes no further pack once it has this many. Full packs with ids thus share a turn at the index. */
const SHARED_BYTES = 2 * PACK_LENGTH;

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
  readonly #withIds: IdPublisher;
  #failure: { at: number; error: unknown } | undefined;

  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly thread: string,
    scope: IdScope,
  ) {
    this.#withIds = new IdPublisher(database, bus, thread, scope);
  }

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
    if (pack.bytes.length >= FULL_BYTES && !hasIds(pack)) return (await this.#storeTogether([pack]))[0]!;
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
    const { seq, counts } = await (packs.some(hasIds) ? this.#withIds.publish(packs) : this.#publish(packs));
    const total = counts.reduce((sum, count) => sum + count);
    // The count only refines the reported lag, so it cannot fail an append that is already durable.
    const recorded =
      total > 1 ? recordBatch(this.database, this.thread, seq, total).catch(() => {}) : undefined;
    return counts.map((events) => ({ events, recorded }));
  }

  async #publish(packs: Pack[]): Promise<Published> {
    const { bytes, counts } = mergePacks(packs);
    const { seq } = await this.bus.jetstream.publish(subjects.threadLines(this.thread), bytes);
    return { seq, counts };
  }
}
