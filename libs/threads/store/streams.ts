import {
  AckPolicy,
  DeliverPolicy,
  JetStreamApiCodes,
  StorageType,
  type StreamState,
} from '@nats-io/jetstream';
import { nanos } from '@nats-io/transport-node';
import { type Bus, isJetStreamError } from '#bus/bus';
import { ensureStream } from '#bus/ensure-stream';
import { subjects } from '#bus/subjects';
import { cursorAfter, type ThreadCursor, toNanoseconds } from '../domain/cursor.js';
import { dedupeWindowMs, type ThreadDocument } from '../domain/thread.js';

const PREFIX = 'PAWL_THREAD_';

export const streamOf = (thread: string) => PREFIX + thread;

/** The stream has no limits of its own, because `max_age` would delete events that a drive has yet to read. */
export function ensureThreadStream(bus: Bus, thread: ThreadDocument): Promise<void> {
  const { name } = thread;
  return ensureStream(bus, {
    name: streamOf(name),
    subjects: [
      subjects.threadLines(name),
      subjects.threadLinesWithIds(name),
      ...(thread.nats ? [subjects.threadPublic(name)] : []),
    ],
    storage: StorageType.File,
    duplicate_window: nanos(dedupeWindowMs(thread)),
    allow_direct: true,
    republish: { src: '>', dest: subjects.threadAppended(name), headers_only: true },
  });
}

function unlessMissing(error: unknown): undefined {
  if (!isJetStreamError(error, JetStreamApiCodes.StreamNotFound)) throw error;
  return undefined;
}

export async function deleteThreadStream(bus: Bus, thread: string): Promise<void> {
  await bus.manager.streams.delete(streamOf(thread)).catch(unlessMissing);
}

export async function threadState(bus: Bus, thread: string): Promise<StreamState | undefined> {
  return (await bus.manager.streams.info(streamOf(thread)).catch(unlessMissing))?.state;
}

export async function allThreadStates(bus: Bus): Promise<Map<string, StreamState>> {
  const states = new Map<string, StreamState>();
  for await (const { config, state } of bus.manager.streams.list()) {
    if (config.name.startsWith(PREFIX)) states.set(config.name.slice(PREFIX.length), state);
  }
  return states;
}

/** The cursor of a drive that has read everything. */
export function tailOf({ messages, last_seq, last_ts }: StreamState): ThreadCursor {
  return cursorAfter(last_seq, messages > 0 ? toNanoseconds(last_ts) : null);
}

/** The first sequence at or after an instant. NATS 2.10 can look a message up by time only as the start of a consumer. */
export async function firstSince(bus: Bus, thread: string, instant: number): Promise<number> {
  const { name, delivered } = await bus.manager.consumers.add(streamOf(thread), {
    deliver_policy: DeliverPolicy.StartTime,
    opt_start_time: new Date(instant).toISOString(),
    ack_policy: AckPolicy.None,
    mem_storage: true,
    num_replicas: 1,
    inactive_threshold: nanos(10_000),
  });
  await bus.manager.consumers.delete(streamOf(thread), name);
  return delivered.stream_seq + 1;
}
