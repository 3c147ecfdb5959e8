import { type Command, InvalidArgumentError } from 'commander';
import type { Collection } from '#client/answers';
import { collectionOf, KINDS } from '../kinds.js';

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
export const KIND_HELP = `${KINDS.join(', ')}; singular or plural`;

export function kind(word: string): Collection {
  const collection = collectionOf(word);
  if (collection) return collection;
  throw new InvalidArgumentError(`Expected one of ${KINDS.join(', ')}.`);
}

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
