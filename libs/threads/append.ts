import type { AppendAnswer } from '#client/answers';
import { Problem } from '#client/problem';
import { asTraceparent } from '#telemetry/traceparent';
import { checkAndPack } from './domain/pack.js';
import type { Thread } from './threads.js';

/** Checks every event of a body, then stores them in order. */
export async function appendEvents(
  thread: Thread,
  body: AsyncIterable<Uint8Array>,
  traceparent?: unknown,
): Promise<AppendAnswer> {
  const { packs, count } = await checkAndPack(thread.check, body, asTraceparent(traceparent));
  let appended = 0;
  try {
    await thread.appender.store(packs, (events) => (appended += events));
  } catch (cause) {
    const detail =
      `Storing stopped after ${appended} of ${count} events, because NATS or Postgres did not confirm the next ones. ` +
      'Some of those may have been stored; events that have an id are safe to send again.';
    throw Object.assign(new Problem(503, 'append_interrupted', detail, { appended }), { cause });
  }
  return { appended, duplicates: count - appended };
}
