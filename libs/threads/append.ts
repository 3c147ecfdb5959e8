import { setImmediate } from 'node:timers/promises';
import { JetStreamApiCodes } from '@nats-io/jetstream';
import { bufferOf, isJetStreamError } from '#bus/bus';
import { subjects } from '#bus/subjects';
import type { AppendAnswer } from '#client/answers';
import { Problem } from '#client/problem';
import { notFound } from '#documents/store/resources';
import { type JsonObject, parseJson } from '#expression/json';
import { readEvent } from './domain/event.js';
import { MalformedInput, type RawValue, ValueSplitter } from './domain/split-values.js';
import { recordBatches } from './store/batches.js';
import { claimIds, lockIdMark, setIdMark } from './store/ids.js';
import { streamOf } from './store/streams.js';
import type { Thread, Threads } from './threads.js';

/** Events that travel as one message, and so cost one disk sync. */
interface Pack {
  lines: string[];
  /** The index in `lines` of each event that has an id. */
  ids: Map<string, number>;
}

/** Large enough to spread the sync, small enough that rereading the cursor's message is cheap. */
const PACK_LENGTH = 256 * 1024;
/** Other requests get a turn after this much of a body has been checked. */
const SLICE_BYTES = 512 * 1024;

/** Checks every event of a body, then stores them in order. */
export async function appendEvents(threads: Threads, name: string, body: Uint8Array): Promise<AppendAnswer> {
  const thread = await threads.find(name);
  if (!thread) throw notFound('threads', name);
  const { packs, count } = await checkAndPack(thread, body);
  const stored: { seq: number; events: number }[] = [];
  const appended = () => stored.reduce((sum, { events }) => sum + events, 0);
  try {
    for (const pack of packs) {
      stored.push(
        await (pack.ids.size > 0 ? storeWithIds(threads, thread, pack) : store(threads, thread, pack)),
      );
    }
  } catch (cause) {
    const detail =
      `Storing stopped after ${appended()} of ${count} events, because NATS or Postgres did not confirm the next ones. ` +
      'Some of those may have been stored; events that have an id are safe to send again.';
    throw Object.assign(new Problem(503, 'append_interrupted', detail, { appended: appended() }), { cause });
  } finally {
    // The counts only refine the reported lag, so they cannot fail an append that is already durable.
    await recordBatches(threads.database, name, stored).catch(() => {});
  }
  return { appended: appended(), duplicates: count - appended() };
}

async function checkAndPack(thread: Thread, body: Uint8Array): Promise<{ packs: Pack[]; count: number }> {
  const packs: Pack[] = [];
  let length = PACK_LENGTH;
  let count = 0;
  const add = (raw: RawValue) => {
    const { text, id } = thread.check(raw);
    count += 1;
    if (length + text.length > PACK_LENGTH) {
      packs.push({ lines: [], ids: new Map() });
      length = 0;
    }
    const pack = packs.at(-1)!;
    if (id !== null && pack.ids.has(id)) return;
    if (id !== null) pack.ids.set(id, pack.lines.length);
    pack.lines.push(text);
    length += text.length;
  };
  const splitter = new ValueSplitter();
  let isSplitting = true;
  const addAll = (values: RawValue[]) => {
    isSplitting = false;
    values.forEach(add);
    isSplitting = true;
  };
  try {
    for (let at = 0; at < body.length; at += SLICE_BYTES) {
      if (at > 0) await setImmediate();
      addAll(splitter.push(body.subarray(at, at + SLICE_BYTES)));
    }
    addAll(splitter.end());
  } catch (error) {
    if (!(error instanceof MalformedInput)) throw error;
    const { line, code, message } = error;
    const index = isSplitting ? undefined : count;
    const place = index === undefined ? `Line ${line}` : `Event ${index + 1} (line ${line})`;
    const status = code === 'row_too_large' ? 413 : 422;
    throw new Problem(status, code, `Nothing was appended. ${place}: ${message}`, { line, index });
  }
  return { packs, count };
}

async function store({ bus }: Threads, { name }: Thread, { lines }: Pack) {
  const { seq } = await bus.jetstream.publish(subjects.threadLines(name), Buffer.from(lines.join('\n')));
  return { seq, events: lines.length };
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
        const seen = await claimIds(transaction, thread.ids, [...pack.ids.keys()], mark.now);
        const repeated = new Set([...pack.ids.values()].filter((_, index) => seen.has(index)));
        const lines = pack.lines.filter((_, index) => !repeated.has(index));
        if (lines.length === 0) return { seq: 0, events: 0 };
        const subject = subjects.threadLinesWithIds(thread.name);
        const expect = { lastSubjectSequence: mark.seq };
        const { seq } = await bus.jetstream.publish(subject, Buffer.from(lines.join('\n')), { expect });
        await setIdMark(transaction, thread.ids, seq);
        return { seq, events: lines.length };
      });
    } catch (error) {
      if (attempt === 3 || !isJetStreamError(error, JetStreamApiCodes.StreamWrongLastSequence)) throw error;
      await indexLastBatch(threads, thread);
    }
  }
}

function indexLastBatch({ database, bus }: Threads, thread: Thread): Promise<void> {
  return database.transaction(async (transaction) => {
    await lockIdMark(transaction, thread.ids);
    const query = { last_by_subj: subjects.threadLinesWithIds(thread.name) };
    const last = await bus.manager.streams.getMessage(streamOf(thread.name), query);
    if (last) {
      const lines = bufferOf(last.data).toString().split('\n');
      const ids = lines.flatMap((line) => readEvent(parseJson(line) as JsonObject).id ?? []);
      await claimIds(transaction, thread.ids, ids, last.time.getTime());
    }
    await setIdMark(transaction, thread.ids, last?.seq ?? 0);
  });
}
