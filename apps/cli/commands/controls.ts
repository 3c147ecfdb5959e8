import type { CommandAnswer } from '#client/answers';
import type { JsonObject } from '#expression/json';
import { control, outcomeCount } from '../control.js';
import { connect } from '../server.js';
import { counted } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { print, printJson } from '../terminal/output.js';

export interface ControlOptions {
  drive?: string;
  key?: string[];
  state?: string[];
  requestId?: string;
  json: boolean;
}

export function pause(name: string, options: ControlOptions): Promise<void> {
  return send(
    'pause',
    name,
    options,
    () => `Paused ${target(name, options)}. \`pawl resume ${name}\` carries on.`,
  );
}

export function resume(name: string, options: ControlOptions): Promise<void> {
  return send('resume', name, options, () => `Resumed ${target(name, options)}.`);
}

export function replay(name: string, options: ControlOptions): Promise<void> {
  return send('replay', name, options, (answer) => {
    const replayed = outcomeCount(answer, 'replayed');
    if (replayed > 0)
      return `Replaying ${counted(replayed, 'item')}. \`pawl status ${name}\` shows how it goes.`;
    return options.key
      ? `Nothing to replay: no item in the ledger of ${name} matches.`
      : `Nothing to replay in ${name}. An uncertain item is replayed only when --key names it.`;
  });
}

export function discard(name: string, options: ControlOptions): Promise<void> {
  return send('discard', name, options, (answer) => {
    const discarded = outcomeCount(answer, 'discarded');
    return discarded > 0
      ? `Discarded ${counted(discarded, 'item')} of ${name}.`
      : `Nothing to discard: no dead or uncertain item of ${name} matches.`;
  });
}

async function send(
  command: string,
  name: string,
  { drive, key: keys, state: states, requestId, json }: ControlOptions,
  describe: (answer: CommandAnswer) => string,
): Promise<void> {
  const client = connect();
  const input: JsonObject = {
    ...(drive !== undefined && { drive }),
    ...(keys && { keys }),
    ...(states && { states }),
  };
  const answer = await control((id) => client.command(name, { command, request_id: id, input }), requestId);
  if (json) printJson(answer);
  else print(inert(describe(answer)));
}

function target(name: string, { drive }: ControlOptions): string {
  return drive === undefined ? name : `drive ${drive} of ${name}`;
}
