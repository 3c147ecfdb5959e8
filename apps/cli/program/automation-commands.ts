import type { Command } from 'commander';
import type { ControlOptions } from '../commands/controls.js';
import type { LedgerOptions } from '../commands/ledger.js';
import type { StatusOptions } from '../commands/status.js';
import { declare, once, oneOf, repeated, wholeNumber } from './declare.js';

const LEDGER_STATES = ['retrying', 'waiting', 'uncertain', 'dead', 'resolved'];
const REPLAY_STATES = ['retrying', 'dead', 'uncertain'];

export function declareAutomationCommands(program: Command): void {
  program.commandsGroup('Watch:');

  declare(program, 'status', 'Show how automations are doing', [
    'pawl status',
    'pawl status orders-to-table --watch',
  ])
    .argument('[name]', 'one automation, in detail')
    .option('--watch', 'keep it current until Ctrl-C', false)
    .action(async (name: string | undefined, options: StatusOptions) => {
      const { status } = await import('../commands/status.js');
      await status(name, options);
    });

  declare(program, 'ledger', 'Show what was not delivered, why, and what to do', [
    'pawl ledger orders-to-table --state dead',
    'pawl ledger orders-to-table --key 1042',
  ])
    .argument('<name>', "the automation's name")
    .option('--state <state>', `only one of ${LEDGER_STATES.join(', ')}`, (state, earlier?: string) =>
      once(oneOf(LEDGER_STATES, state), earlier),
    )
    .option('--key <key>', 'one record in full, with its payloads', once)
    .option(
      '--limit <count>',
      'how many items to list (default: 20, or 1000 as JSON)',
      wholeNumber(1, 1_000_000),
    )
    .option('--after <cursor>', 'continue from the `next` of an earlier JSON answer', once)
    .action(async (name: string, options: LedgerOptions) => {
      const { ledger } = await import('../commands/ledger.js');
      await ledger(name, options);
    });

  program.commandsGroup('Control:');

  declareControl(program, 'pause', 'Stop delivering; events keep being stored', [
    'pawl pause orders-to-table',
  ]).option('--drive <drive>', 'only this drive', once);

  declareControl(program, 'resume', 'Carry on from where it was paused', [
    'pawl resume orders-to-table',
  ]).option('--drive <drive>', 'only this drive', once);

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
}

function declareControl(
  program: Command,
  control: 'pause' | 'resume' | 'replay' | 'discard',
  summary: string,
  examples: string[],
): Command {
  return declare(program, control, summary, examples)
    .argument('<name>', "the automation's name")
    .option('--request-id <id>', 'makes the command safe to repeat (default: a new id)', once)
    .action(async (name: string, options: ControlOptions) => {
      const controls = await import('../commands/controls.js');
      await controls[control](name, options);
    });
}
