import { paint } from '../../../dist/apps/cli/terminal/paint.js';
import { table } from '../../../dist/apps/cli/terminal/table.js';
import { machineText, tablesOf } from './tables.js';

export function reportView(results) {
  const view = ({ title, columns, rows, notes = [] }) => [
    '',
    paint.bold(title),
    ...table(
      columns.map(([heading, text, align]) => ({ title: heading.replace('µ', 'u'), text, align })),
      rows,
      Infinity,
    ),
    ...notes.map((note) => paint.dim(note)),
  ];
  return [
    ...tablesOf(results).flatMap(view),
    '',
    paint.dim(results.machine ? machineText(results.machine) : ''),
  ];
}
