import type { CommandAnswer } from '#client/answers';
import type { JsonObject } from '#expression/json';
import { type CommandOptions, outcomeCount, sendCommand } from '../control.js';
import { withHints } from '../failure.js';
import { connect } from '../server.js';
import { counted } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';

export interface ControlOptions extends CommandOptions {
  drive?: string;
  key?: string[];
  state?: string[];
  from?: string;
  confirm?: true;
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

export function runNow(name: string, options: ControlOptions): Promise<void> {
  return send('run_now', name, options, () => `Made ${target(name, options)} due now. ${progressHint(name)}`);
}

export function resync(name: string, options: ControlOptions): Promise<void> {
  const { from = 'start', requestId } = options;
  const position = from === 'start' ? 'the start' : from;
  const newId = requestId === undefined ? '' : ' and a new --request-id';
  return withHints(
    { confirm_required: `If that is intended, repeat it with --confirm${newId}.` },
    send('resync', name, options, () => `Resyncing ${name} from ${position}. ${progressHint(name)}`),
  );
}

export function replay(name: string, options: ControlOptions): Promise<void> {
  return send('replay', name, options, (answer) => {
    const replayed = outcomeCount(answer, 'replayed');
    if (replayed > 0) return `Replaying ${counted(replayed, 'item')}. ${progressHint(name)}`;
    return options.key
      ? `Nothing to replay: no item in the ledger of ${name} matches.`
      : `Nothing to replay in ${name}. An uncertain item is replayed only when --key or --state names it.`;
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

function send(
  command: string,
  name: string,
  { drive, key: keys, state: states, from, confirm, ...options }: ControlOptions,
  describe: (answer: CommandAnswer) => string,
): Promise<void> {
  const input: JsonObject = {
    ...(drive !== undefined && { drive }),
    ...(keys && { keys }),
    ...(states && { states }),
    ...(from !== undefined && { from }),
    ...(confirm && { confirm }),
  };
  return sendCommand(connect(), name, { command, input }, options, (answer) => [inert(describe(answer))]);
}

function target(name: string, { drive }: ControlOptions): string {
  return drive === undefined ? name : `drive ${drive} of ${name}`;
}

function progressHint(name: string): string {
  return `\`pawl status ${name}\` shows how it goes.`;
}
