import { createProgram } from '../../dist/apps/cli/program/program.js';
import { code, prose, table } from './markdown.js';

export function cliPage() {
  return [
    '# CLI reference',
    'Every command also takes `--json`, and `--help`, which shows examples. [CLI](../cli.md) explains what they have in common.',
    createProgram().commands.map(section),
  ];
}

function section(command) {
  const help = command.createHelp();
  const options = command.options.filter(({ long, hidden }) => long !== '--json' && !hidden);
  const rows = [
    ...help
      .visibleArguments(command)
      .map((each) => [code(each.name()), prose(help.argumentDescription(each))]),
    ...options.map((each) => [
      code(each.flags),
      prose(help.optionDescription(each)) + (each.mandatory ? ' (required)' : ''),
    ]),
  ];
  const own = [
    `## ${code(help.commandUsage(command).replace(' [options]', ''))}`,
    `${prose(command.description())}.`,
    table(['Argument or option', 'Meaning'], rows),
  ];
  return command.commands.length > 0 ? command.commands.map(section) : own;
}
