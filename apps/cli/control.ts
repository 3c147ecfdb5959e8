import { randomUUID } from 'node:crypto';
import type { CommandAnswer } from '#client/answers';
import { type Client, type CommandRequest, untilApplied } from '#client/client';
import { Problem } from '#client/problem';
import { Failure } from './failure.js';
import { print, printJson } from './terminal/output.js';
import { during } from './terminal/progress.js';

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
  const answer = await control((id) => client.command(automation, { ...command, request_id: id }), requestId);
  if (json) printJson(answer);
  else print(...view(answer));
}

/** Sends a command and waits until it is applied. When that stays unknown, it says how to ask again safely. */
export async function control(
  send: (requestId: string) => Promise<CommandAnswer>,
  requestId: string = randomUUID(),
): Promise<CommandAnswer> {
  const answer = await during('Waiting for the dispatcher', () =>
    repeatable(
      requestId,
      untilApplied(() => send(requestId)),
    ),
  );
  if (answer.state === 'applied') return answer;
  throw inDoubt('command_pending', 'The command is stored, but no dispatcher has applied it yet.', requestId);
}

/** Awaits a request that carries `requestId`. If its answer is lost, it says how to ask again safely. */
export async function repeatable<Answer>(requestId: string, request: Promise<Answer>): Promise<Answer> {
  try {
    return await request;
  } catch (error) {
    throw error instanceof Problem && error.code === 'no_answer'
      ? inDoubt(error.code, error.message, requestId)
      : error;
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
