import { JetStreamApiCodes, type MsgRequest, StorageType } from '@nats-io/jetstream';
import { nanos } from '@nats-io/transport-node';
import { type Bus, bufferOf, isJetStreamError } from '#bus/bus';
import { ensureStream } from '#bus/ensure-stream';
import { subjects } from '#bus/subjects';
import { type Queryable, statement } from '#database/statement';
import { parseDuration } from '#documents/domain/duration';
import { parseJson } from '#expression/json';
import type { Command } from '../domain/command.js';
import type { CommandRecord } from './records.js';

const STREAM = 'PAWL_COMMANDS';

export function ensureCommandStream(bus: Bus): Promise<void> {
  return ensureStream(bus, {
    name: STREAM,
    subjects: [subjects.commandLog('*')],
    storage: StorageType.File,
    max_age: nanos(parseDuration('30d')),
  });
}

/** Appending a command twice is harmless: only the first finds its record pending. */
export async function appendCommand(bus: Bus, { id, automation, message }: CommandRecord): Promise<void> {
  await bus.jetstream.publish(subjects.commandLog(automation), Buffer.from(message), {
    msgID: id,
    timeout: 3000,
  });
}

export async function nextCommand(bus: Bus, automation: string, afterSeq: number) {
  const query = { seq: afterSeq + 1, next_by_subj: subjects.commandLog(automation) } as MsgRequest;
  const message = await bus.manager.streams.getMessage(STREAM, query).catch(async (error: unknown) => {
    if (!isJetStreamError(error, JetStreamApiCodes.StreamNotFound)) throw error;
    await ensureCommandStream(bus);
    return null;
  });
  return (
    message && {
      seq: message.seq,
      command: parseJson(bufferOf(message.data).toString()) as unknown as Command,
    }
  );
}

const LOCK_HEAD = statement<{ seq: number }>(
  'lock-command-head',
  `insert into pawl.command_streams as head (automation) values ($1)
   on conflict (automation) do update set applied_seq = head.applied_seq returning applied_seq as seq`,
);

/** Takes the automation's turn among the dispatchers. Answers with the last sequence that was applied. */
export async function lockHead(transaction: Queryable, automation: string): Promise<number> {
  return (await transaction.query(LOCK_HEAD, [automation]))[0]!.seq;
}

const MOVE_HEAD = statement(
  'move-command-head',
  'update pawl.command_streams set applied_seq = $2 where automation = $1',
);

export async function moveHead(on: Queryable, automation: string, seq: number): Promise<void> {
  await on.query(MOVE_HEAD, [automation, seq]);
}
