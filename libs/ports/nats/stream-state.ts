import { JetStreamApiCodes, RetentionPolicy, type StreamInfo } from '@nats-io/jetstream';
import { isJetStreamError } from '#bus/bus';
import type { Link } from '#bus/stream-reader';
import { suggest } from '#documents/domain/wording';
import { DriveFault } from '#plugin/outcome';
import { nanosecondsToMs, toNanoseconds } from '#threads/domain/cursor';

/** The last message that was read or passed over, its time in nanoseconds if known, and when its stream was made. */
export type Place = { seq: number; time: string | null; created: string };

export async function readableStream({ manager }: Link, stream: string): Promise<StreamInfo> {
  const info = await manager.streams.info(stream).catch(async (error: unknown) => {
    if (!isJetStreamError(error, JetStreamApiCodes.StreamNotFound)) throw error;
    const names = await manager.streams
      .names()
      .next()
      .catch(() => []);
    const advice = names.length > 0 ? `; ${suggest(stream, names)}` : '';
    throw new DriveFault('degraded', 'stream_missing', `There is no stream "${stream}"${advice}`);
  });
  if (info.config.retention === RetentionPolicy.Limits) return info;
  const message =
    `Stream "${stream}" has ${info.config.retention} retention, so reading it would use up its messages. ` +
    'Read a stream with limits retention, such as one that takes this one as its source.';
  throw new DriveFault('blocked', 'stream_unsuitable', message);
}

function gap({ config }: StreamInfo, cause: string): DriveFault {
  const advice = 'Messages may be missing. Resync to read what the stream holds now.';
  return new DriveFault(
    'blocked',
    'source_gap',
    `Stream "${config.name}" cannot be read on: ${cause}. ${advice}`,
  );
}

/** After a restore the same sequence can name another message, which only its time gives away. */
export async function assertSameStream(
  { manager }: Link,
  info: StreamInfo,
  { seq, time, created }: Place,
): Promise<void> {
  const message = time === null ? null : await manager.streams.getMessage(info.config.name, { seq });
  const isSame = message
    ? toNanoseconds(message.timestamp) === time
    : info.created === created && info.state.last_seq >= seq;
  if (!isSame) throw gap(info, `it was recreated or restored since message ${seq} was read`);
}

/**
 * Limits and purges remove a stream's oldest messages, so unread ones were lost if its start has passed them.
 * A limit for each subject moves the start as well, but only over messages that newer ones have replaced.
 */
export function assertNothingLost(info: StreamInfo, { seq, time }: Place): void {
  const { config, state } = info;
  if (state.first_seq <= seq + 1) return;
  const mayHaveExpired =
    config.max_age > 0 &&
    nanosecondsToMs(time ?? toNanoseconds(info.created)) + config.max_age / 1e6 <= Date.now();
  const isFull =
    (config.max_msgs > 0 && state.messages >= config.max_msgs) ||
    (config.max_bytes > 0 && state.bytes * 2 > config.max_bytes);
  if (config.max_msgs_per_subject > 0 && state.messages > 0 && !mayHaveExpired && !isFull) return;
  throw gap(info, `messages ${seq + 1} to ${state.first_seq - 1} were removed before they were read`);
}
