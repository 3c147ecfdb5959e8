import { type Command, InvalidArgumentError } from 'commander';
import { KINDS } from '../kinds.js';
import { ITEMS_READ, ROWS_SHOWN } from '../limits.js';

const INSTANT = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

export interface OutputOptions {
  json: boolean;
}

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

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (/^\d+$/.test(text) && value >= min && value <= max) return value;
    throw new InvalidArgumentError(`Expected a whole number from ${min} to ${max}.`);
  };
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Commander would silently keep the last of several values. */
export function once(value: string, earlier?: string): string {
  if (earlier === undefined) return value;
  throw new InvalidArgumentError('This option can be given only once.');
}

export function oneOf(choices: string[], value: string): string {
  if (choices.includes(value)) return value;
  throw new InvalidArgumentError(`Expected one of ${choices.join(', ')}.`);
}

export function assignments(text: string, earlier = new Map<string, string>()): Map<string, string> {
  const split = text.indexOf('=');
  if (split < 1) throw new InvalidArgumentError('Expected key=value.');
  const key = text.slice(0, split);
  if (earlier.has(key)) throw new InvalidArgumentError('This key is given twice.');
  return earlier.set(key, text.slice(split + 1));
}

export function declarePaging(command: Command): Command {
  return command
    .option(
      '--limit <count>',
      `how many to list (default: ${ROWS_SHOWN}, or ${ITEMS_READ} as JSON)`,
      wholeNumber(1, 1_000_000),
    )
    .option('--after <cursor>', 'continue from the `next` of an earlier JSON answer', once);
}

/** An instant must give its zone, so that it means the same on every host. */
export function instant(text: string, earlier?: string, alternatives = ''): string {
  if (INSTANT.test(text) && !Number.isNaN(Date.parse(text))) return once(text, earlier);
  throw new InvalidArgumentError(`Expected ${alternatives}an instant such as 2026-03-01T00:00:00Z.`);
}
