import type { Failure, Finding } from '../failure.js';
import { inert, inertLines } from '../terminal/inert.js';
import { paint } from '../terminal/paint.js';
import { indented } from '../terminal/table.js';

export function failureView({ message, details: { errors = [], hint } }: Failure): string[] {
  return [
    ...errors.flatMap((finding) => [...findingView(finding), '']),
    `${paint.red(paint.bold('error:'))} ${inertLines(message)}`,
    ...(hint === undefined ? [] : [`${paint.cyan('hint:')} ${inert(hint)}`]),
  ];
}

export const WARNING = `${paint.yellow('warning:')} `;

export function warningView(finding: Finding): string[] {
  return findingView(finding, WARNING);
}

/** Starts with `file:line:column`, which editors and terminals turn into a link. */
function findingView({ file, line, column, path, message, excerpt }: Finding, label = ''): string[] {
  const place = inert([file, line, column].filter((part) => part !== undefined).join(':'));
  const [cause, ...more] = inertLines(message).split('\n');
  const lines = [
    `${paint.bold(`${place}:`)} ${label}${path ? `${inert(path)}: ` : ''}${cause}`,
    ...indented(more),
  ];
  if (excerpt === undefined) return lines;
  const pointer = ' '.repeat(inert(excerpt.slice(0, (column ?? 1) - 1)).length) + paint.red('^');
  return [
    ...lines,
    `  ${paint.dim(`${line} |`)} ${inert(excerpt)}`,
    `  ${paint.dim(`${' '.repeat(String(line).length)} |`)} ${pointer}`,
  ];
}
