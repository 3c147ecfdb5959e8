import type { Command } from 'commander';
import type { ActionOptions } from '../commands/action.js';
import type { ControlOptions } from '../commands/controls.js';
import type { IdentityOptions } from '../commands/set-identity.js';
import { declare } from './declare.js';
import { assignments, instant, once, oneOf, repeated, wholeNumber } from './option-values.js';

const REPLAY_STATES = ['retrying', 'dead', 'uncertain'];

export function declareControlCommands(program: Command): void {
  program.commandsGroup('Control:');

  declareControl(program, 'pause', 'Stop delivering; events keep being stored', [
    'pawl pause orders-to-table',
  ]).option('--drive <drive>', 'only this drive', once);

  declareControl(program, 'resume', 'Carry on from where it was paused', [
    'pawl resume orders-to-table',
  ]).option('--drive <drive>', 'only this drive', once);

  declareControl(program, 'run-now', 'Poll, reconcile and fire timers now', [
    'pawl run-now orders-to-table',
    'pawl run-now customers --drive reconcile --confirm',
  ])
    .option('--drive <drive>', 'only this drive: main, reconcile, or a schedule', once)
    .option('--confirm', 'let this one reconcile pass delete more than max_delete_ratio');

  declareControl(program, 'resync', 'Read the source again, or from another position', [
    'pawl resync orders-to-table',
    'pawl resync orders-to-table --from 2026-03-01T00:00:00Z',
  ])
    .option('--from <position>', 'start, now, or an instant with its zone (default: start)', position)
    .option('--confirm', 'go ahead although an at-most-once sink may get items a second time');

  declareControl(program, 'replay', 'Send ledger items again, through the current transform', [
    'pawl replay orders-to-table',
    'pawl replay orders-to-table --key 1042 --key 1043',
  ])
    .option('--key <key>', 'only this record; repeatable', repeated)
    .option('--state <state>', `only ${REPLAY_STATES.join(', ')}; repeatable`, (state, earlier?: string[]) =>
      repeated(oneOf(REPLAY_STATES, state), earlier),
    );

  declareControl(program, 'discard', 'Give up on dead or uncertain items without sending them', [
    'pawl discard orders-to-table --key 1042',
  ]).requiredOption('--key <key>', 'the record to give up on; repeatable', repeated);

  declareCommand(program, 'set-identity', 'Choose the principal whose rights an automation runs with', [
    'pawl set-identity orders-to-table fulfilment',
  ])
    .argument('<principal>', 'the principal to run as')
    .option(
      '--expected-generation <number>',
      'refuse unless this is the identity generation (default: the current one)',
      wholeNumber(0, Number.MAX_SAFE_INTEGER),
    )
    .action(async (name: string, principal: string, options: IdentityOptions) => {
      const { setIdentity } = await import('../commands/set-identity.js');
      await setIdentity(name, principal, options);
    });

  declareCommand(program, 'action', "Run one of the actions of an automation's kind", [
    'pawl action heartbeats-stopped test_alert --input note=drill',
  ])
    .argument('<action>', 'an action that `pawl catalog <kind>` lists')
    .option('--input <key=value>', 'one input, as text or JSON; repeatable', assignments)
    .action(async (name: string, actionName: string, options: ActionOptions) => {
      const { action } = await import('../commands/action.js');
      await action(name, actionName, options);
    });
}

function declareCommand(program: Command, name: string, summary: string, examples: string[]): Command {
  return declare(program, name, summary, examples)
    .argument('<name>', "the automation's name")
    .option('--request-id <id>', 'makes the command safe to repeat (default: a new id)', once);
}

/** A command whose options are its whole input. */
function declareControl(
  program: Command,
  control: 'pause' | 'resume' | 'run-now' | 'resync' | 'replay' | 'discard',
  summary: string,
  examples: string[],
): Command {
  return declareCommand(program, control, summary, examples).action(
    async (name: string, options: ControlOptions) => {
      const controls = await import('../commands/controls.js');
      await controls[control === 'run-now' ? 'runNow' : control](name, options);
    },
  );
}

function position(text: string, earlier?: string): string {
  return text === 'start' || text === 'now' ? once(text, earlier) : instant(text, earlier, 'start, now, or ');
}
