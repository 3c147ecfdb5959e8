import { clip } from './format.js';
import { inert } from './inert.js';
import { outputWidth } from './output.js';
import { paint } from './paint.js';

export interface Column<Row> {
  title: string;
  text: (row: Row) => string;
  color?: (row: Row) => (text: string) => string;
  align?: 'right';
  maxWidth?: number;
}

const GAP = '  ';
const NARROWEST_LAST_COLUMN = 24;

/** Cells are made inert here. On a terminal the last column gives way, so that rows do not wrap. */
export function table<Row>(columns: Column<Row>[], rows: Row[], room = outputWidth()): string[] {
  const laidOut = columns.map((column, index) => {
    const last = index === columns.length - 1;
    const limit = Math.min(
      column.maxWidth ?? Infinity,
      last ? Math.max(room, NARROWEST_LAST_COLUMN) : Infinity,
    );
    const cells = rows.map((row) => ({
      text: clip(inert(column.text(row)), limit),
      color: column.color?.(row),
    }));
    cells.unshift({ text: column.title.toUpperCase(), color: paint.dim });
    const width = cells.reduce((widest, { text }) => Math.max(widest, text.length), 0);
    room -= width + GAP.length;
    return cells.map(({ text, color = String }) =>
      color(column.align === 'right' ? text.padStart(width) : text.padEnd(last ? 0 : width)),
    );
  });
  return Array.from({ length: rows.length + 1 }, (_, line) =>
    laidOut
      .map((cells) => cells[line])
      .join(GAP)
      .trimEnd(),
  );
}

/** Labelled values, one to a line. */
export function fields(entries: [label: string, value: string][]): string[] {
  const width = Math.max(...entries.map(([label]) => label.length));
  return entries.map(([label, value]) => `${paint.dim(label.padEnd(width))}${GAP}${value}`);
}

/** The same for users' text. A fact without a value is left out. */
export function facts(entries: [label: string, value: string | null | undefined][]): string[] {
  return fields(entries.flatMap(([label, value]) => (value ? [[label, inert(value)]] : [])));
}

export function indented(lines: string[], indent = '  '): string[] {
  return lines.map((line) => line && indent + line);
}

/** Groups of lines with a blank line between them. An empty group leaves no gap. */
export function paragraphs(groups: string[][]): string[] {
  return groups.flatMap((lines) => (lines.length > 0 ? ['', ...lines] : [])).slice(1);
}
