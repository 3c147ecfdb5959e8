import { JetStreamApiCodes, type MsgRequest } from '@nats-io/jetstream';
import { headers, type MsgHdrs } from '@nats-io/transport-node';
import { notFound } from '#access/domain/level';
import { bufferOf, isJetStreamError } from '#bus/bus';
import { subjects } from '#bus/subjects';
import type { AppendAnswer } from '#client/answers';
import { Problem } from '#client/problem';
import { type JsonObject, parseJson } from '#expression/json';
import { asTraceparent } from '#telemetry/traceparent';
import { readEvent } from './domain/event.js';
import { checkAndPack, type Pack, withoutIds } from './domain/pack.js';
import { recordBatches } from './store/batches.js';
import { claimIds, lockIdMark, setIdMark } from './store/ids.js';
import { firstSince, streamOf } from './store/streams.js';
import type { Thread, Threads } from './threads.js';

/** Checks every event of a body, then stores them in order. */
export async function appendEvents(
  threads: Threads,
  name: string,
  body: AsyncIterable<Uint8Array>,
  traceparent?: unknown,
): Promise<AppendAnswer> {
  const thread = await threads.find(name);
  if (!thread) throw notFound('threads', name);
  const { packs, count } = await checkAndPack(thread.check, body);
  for (const pack of packs) pack.traceparent = asTraceparent(traceparent);
  let appended = 0;
  try {
    await storePacks(threads, thread, packs, (events) => (appended += events));
  } catch (cause) {
    const detail =
      `Storing stopped after ${appended} of ${count} events, because NATS or Postgres did not confirm the next ones. ` +
      'Some of those may have been stored; events that have an id are safe to send again.';
    throw Object.assign(new Problem(503, 'append_interrupted', detail, { appended }), { cause });
  }
  return { appended, duplicates: count - appended };
}

/** Stores packs in order, and tells `onStored` how many events of each were new. */
export async function storePacks(
  threads: Threads,
  thread: Thread,
  packs: Iterable<Pack>,
  onStored?: (events: number) => void,
): Promise<void> {
  const stored: { seq: number; events: number }[] = [];
  try {
    for (const pack of packs) {
      const batch = await (pack.ids.length > 0
        ? storeWithIds(threads, thread, pack)
        : store(threads, thread, pack));
      stored.push(batch);
      onStored?.(batch.events);
    }
  } finally {
    // The counts only refine the reported lag, so they cannot fail an append that is already durable.
    await recordBatches(threads.database, thread.name, stored).catch(() => {});
  }
}

function headersOf(traceparent: string | undefined): MsgHdrs | undefined {
  if (!traceparent) return undefined;
  const all = headers();
  all.set('traceparent', traceparent);
  return all;
}

async function store({ bus }: Threads, { name }: Thread, { bytes, events, traceparent }: Pack) {
  const { seq } = await bus.jetstream.publish(subjects.threadLines(name), bytes, {
    headers: headersOf(traceparent),
  });
  return { seq, events };
}

/**
 * Indexes the ids and publishes in one transaction. A crash between the publish and the commit leaves one
 * batch unindexed; the next publish expects the last indexed batch, fails, indexes that one and tries again.
 */
async function storeWithIds(threads: Threads, thread: Thread, pack: Pack) {
  const { database, bus } = threads;
  for (let attempt = 1; ; attempt++) {
    try {
      return await database.transaction(async (transaction) => {
        const mark = await lockIdMark(transaction, thread.ids);
        const seen = await claimIds(transaction, thread.ids, pack.ids, mark.now);
        const { bytes, events } = withoutIds(pack, seen);
        if (events === 0) return { seq: 0, events };
        const subject = subjects.threadLinesWithIds(thread.name);
        const expect = { lastSubjectSequence: mark.seq };
        const { seq } = await bus.jetstream.publish(subject, bytes, {
          expect,
          headers: headersOf(pack.traceparent),
        });
        await setIdMark(transaction, thread.ids, seq);
        return { seq, events };
      });
    } catch (error) {
      if (attempt === 3 || !isJetStreamError(error, JetStreamApiCodes.StreamWrongLastSequence)) throw error;
      while (await indexNextBatch(threads, thread));
    }
  }
}

/** Indexes the batch after the mark, and says whether there was one. After a restore of Postgres there are many. */
function indexNextBatch({ database, bus }: Threads, { name, ids: scope }: Thread): Promise<boolean> {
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
