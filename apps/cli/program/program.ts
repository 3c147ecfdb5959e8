import { createRequire } from 'node:module';
import { Command } from 'commander';
import { inertLines } from '../terminal/inert.js';
import { declareAutomationCommands } from './automation-commands.js';
import { declareInputCommands } from './input-commands.js';
import { declareRunCommands } from './run-commands.js';

const FOOTER = `
The server is found through PAWL_URL and PAWL_TOKEN, else in ./.pawl/env.json.
Exit codes: 0 success, 1 failure, 2 wrong usage.

Example:
  $ pawl demo`;

/** Declarations only. Each action imports its command when it runs, which keeps help and `serve` light. */
export function createProgram(): Command {
  const { version } = createRequire(import.meta.url)('../../../../package.json') as { version: string };
  const program = new Command('pawl')
    .description('Durable automations: move records from a source, through a transform, into a destination.')
    .version(version)
    .exitOverride()
    .configureHelp({
      subcommandTerm: (command) => `${command.name()} ${command.usage()}`.replace(' [options]', ''),
    })
    .configureOutput({ outputError: (text, write) => write(inertLines(text)) })
    .showHelpAfterError('Add --help to see the usage and an example.')
    .addHelpText('after', FOOTER);
  declareRunCommands(program);
  declareInputCommands(program);
  declareAutomationCommands(program);
  return program
    .commandsGroup('Help:')
    .helpCommand('help [command]', "Show a command's options and examples");
}
