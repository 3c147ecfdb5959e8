import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { CommandAnswer } from '#client/answers';
import { type Client, type CommandRequest, untilApplied } from '#client/client';
import { Problem } from '#client/problem';
import { Failure } from './failure.js';
import { interruption } from './interruption.js';
import { print, printJson } from './terminal/output.js';
import { during } from './terminal/progress.js';

/** Not 500, which may be the stored outcome of a command. */
const OUTAGE_STATUSES = [502, 503, 504];

export interface CommandOptions {
  requestId?: string;
  json: boolean;
}

/** Sends a command, and prints its outcome once it is applied. */
export async function sendCommand(
  client: Client,
  automation: string,
  command: Omit<CommandRequest, 'request_id'>,
  { requestId, json }: CommandOptions,
  view: (answer: CommandAnswer) => string[],
): Promise<void> {
  const send = (id: string) => client.command(automation, { ...command, request_id: id });
  const answer = await control(send, requestId, interruption());
  if (json) printJson(answer);
  else print(...view(answer));
}

/** Sends a command and waits until it is applied. When that stays unknown, it says how to ask again safely. */
export async function control(
  send: (requestId: string) => Promise<CommandAnswer>,
  requestId: string = randomUUID(),
  stop = new AbortController().signal,
): Promise<CommandAnswer> {
  let isStored = false;
  const ask = async () => {
    const answer = await repeatable(requestId, send(requestId), isStored);
    isStored = true;
    return answer;
  };
  const stopped = once(stop, 'abort').then(() => {
    throw inDoubt('interrupted', 'Stopped waiting. The command may still be applied.', requestId);
  });
  const answer = await during('Waiting for the dispatcher', () => Promise.race([untilApplied(ask), stopped]));
  if (answer.state === 'applied') return answer;
  throw inDoubt('command_pending', 'The command is stored, but no dispatcher has applied it yet.', requestId);
}

/**
 * Awaits a request that carries `requestId`. If an outage leaves its outcome unknown, it says how to ask again safely.
 * Only one that never reached the server is in no doubt, unless an earlier try `isStored`.
 */
export async function repeatable<Answer>(
  requestId: string,
  request: Promise<Answer>,
  isStored = false,
): Promise<Answer> {
  try {
    return await request;
  } catch (error) {
    if (!(error instanceof Problem) || !OUTAGE_STATUSES.includes(error.status)) throw error;
    throw error.code === 'server_unreachable' && !isStored
      ? error
      : inDoubt(error.code, error.message, requestId);
  }
}

function inDoubt(code: string, message: string, requestId: string): Failure {
  const hint = `Repeat it with --request-id ${requestId} to get its outcome. It takes effect only once.`;
  return new Failure(code, message, { request_id: requestId, hint });
}

export function outcomeCount(answer: CommandAnswer, field: string): number {
  const value = answer.outcome?.[field];
  return typeof value === 'number' ? value : 0;
}
