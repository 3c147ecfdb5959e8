import { format } from 'prettier';
import { machineText, tablesOf } from './tables.js';

export function markdownOf(results) {
  const line = (cells) => `| ${cells.join(' | ')} |`;
  const section = ({ title, columns, rows, notes = [] }) => [
    `## ${title}\n`,
    line(columns.map(([heading]) => heading)),
    line(columns.map(([, , align]) => (align ? '--:' : '--'))),
    ...rows.map((row) => line(columns.map(([, text]) => text(row)))),
    '',
    ...notes.map((note) => `- ${note}`),
    '',
  ];
  const lines = [
    ...tablesOf(results).flatMap(section),
    results.machine ? `${machineText(results.machine)}.` : '',
  ];
  return format(lines.join('\n'), { parser: 'markdown' });
}
