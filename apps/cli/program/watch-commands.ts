import type { Command } from 'commander';
import { OPEN_STATES } from '#automation/ledger/domain/row';
import type { LedgerOptions } from '../commands/ledger.js';
import type { StatusOptions } from '../commands/status.js';
import type { PagedOptions } from '../paged.js';
import type { OutputOptions } from '../terminal/output.js';
import { declare, declarePaging } from './declare.js';
import { once, oneOf } from './option-values.js';

const LEDGER_STATES = [...OPEN_STATES, 'resolved'];

export function declareWatchCommands(program: Command): void {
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

  declare(program, 'health', 'Show what needs a person, and what to do; exits 1 if anything does', [
    'pawl health',
  ]).action(async (options: OutputOptions) => {
    const { health } = await import('../commands/health.js');
    await health(options);
  });

  const ledgerCommand = declare(program, 'ledger', 'Show what was not delivered, why, and what to do', [
    'pawl ledger orders-to-table --state dead',
    'pawl ledger orders-to-table --key 1042',
  ])
    .argument('<name>', "the automation's name")
    .option('--state <state>', `only one of ${LEDGER_STATES.join(', ')}`, (state, earlier?: string) =>
      once(oneOf(LEDGER_STATES, state), earlier),
    )
    .option('--key <key>', 'one record in full, with its payloads', once);
  declarePaging(ledgerCommand).action(async (name: string, options: LedgerOptions) => {
    const { ledger } = await import('../commands/ledger.js');
    await ledger(name, options);
  });

  declarePaging(
    declare(program, 'history', "Show an automation's commands, newest first", [
      'pawl history orders-to-table',
    ]).argument('<name>', "the automation's name"),
  ).action(async (name: string, options: PagedOptions) => {
    const { history } = await import('../commands/history.js');
    await history(name, options);
  });
}
