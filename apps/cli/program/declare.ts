import type { Command } from 'commander';
import { KINDS } from '#client/kinds';
import { ITEMS_READ, ROWS_SHOWN } from '../limits.js';
import { once, wholeNumber } from './option-values.js';

/** Adds a command with what every command has: `--json`, and examples in its help. */
export function declare(program: Command, usage: string, summary: string, examples: string[]): Command {
  const heading = examples.length === 1 ? 'Example' : 'Examples';
  return program
    .command(usage)
    .description(summary)
    .option('--json', 'print JSON instead of text', false)
    .addHelpText('after', `\n${heading}:\n${examples.map((example) => `  $ ${example}`).join('\n')}`);
}

/** Adds a command that only holds others, such as `token` for `token create`. */
export function declareFamily(program: Command, name: string, summary: string, examples: string[]): Command {
  return (
    declare(program, name, summary, examples)
      .usage('<command>')
      // Commander gives an option to the outermost command that declares it, wherever it is written.
      .hook('preAction', (family, member) => void member.setOptionValue('json', family.opts().json))
  );
}

export const FILES_HELP = 'a YAML or JSON file, a folder, or - for standard input; repeatable';
export const KIND_HELP = `${KINDS.join(', ')}, or a plugin's kind; singular or plural`;

export function declarePaging(command: Command): Command {
  return command
    .option(
      '--limit <count>',
      `how many to list (default: ${ROWS_SHOWN}, or ${ITEMS_READ} as JSON)`,
      wholeNumber(1, 1_000_000),
    )
    .option('--after <cursor>', 'continue from the `next` of an earlier JSON answer', once);
}
