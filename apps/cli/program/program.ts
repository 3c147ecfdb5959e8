import { createRequire } from 'node:module';
import { Command } from 'commander';
import { inertLines } from '../terminal/inert.js';
import { declareAccessCommands } from './access-commands.js';
import { declareControlCommands } from './control-commands.js';
import { declareInputCommands } from './input-commands.js';
import { declareRunCommands } from './run-commands.js';
import { declareTryCommands } from './try-commands.js';
import { declareWatchCommands } from './watch-commands.js';
import { declareWorkflowCommands } from './workflow-commands.js';

const FOOTER = `
The server is found through PAWL_URL and PAWL_TOKEN, else in ./.pawl/env.json.
Exit codes: 0 success, 1 failure, 2 wrong usage.

Example:
  $ pawl demo`;

const WIDEST_TERM = 22;

/** Declarations only. Each action imports its command when it runs, which keeps help and `serve` light. */
export function createProgram(): Command {
  const { version } = createRequire(import.meta.url)('../../../../package.json') as { version: string };
  const program = new Command('pawl')
    .description('Durable automations: move records from a source, through a transform, into a destination.')
    .version(version)
    .exitOverride()
    .configureHelp({
      subcommandTerm: termOf,
    })
    .configureOutput({ outputError: (text, write) => write(inertLines(text)) })
    .showHelpAfterError('Add --help to see the usage and an example.')
    .addHelpText('after', FOOTER);
  declareRunCommands(program);
  declareInputCommands(program);
  declareTryCommands(program);
  declareWatchCommands(program);
  declareControlCommands(program);
  declareWorkflowCommands(program);
  declareAccessCommands(program);
  return program
    .commandsGroup('Help:')
    .helpCommand('help [command]', "Show a command's options and examples");
}

/** One wide term would wrap every summary in the main help, so it loses its last argument. */
function termOf(command: Command): string {
  const term = `${command.name()} ${command.usage()}`.replace(' [options]', '');
  return term.length > WIDEST_TERM && !command.parent?.parent ? term.replace(/\S+$/, '…') : term;
}
