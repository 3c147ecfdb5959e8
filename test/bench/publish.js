#!/usr/bin/env node
// Turns results into Markdown tables and a chart. See README.md in this folder.
import { readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { chartOf } from './harness/chart.js';
import { markdownOf } from './harness/markdown.js';

const { values, positionals } = parseArgs({ allowPositionals: true, options: { chart: { type: 'string' } } });
if (positionals.length === 0) {
  console.error('Usage: npm run bench:publish -- [--chart <file.svg>] <results.json>...');
  process.exit(2);
}

const files = positionals.map((path) => JSON.parse(readFileSync(path, 'utf8')));
/** A row that was run again replaces the earlier one, in its place. */
const merged = (part, keyOf) => {
  const rows = new Map();
  for (const file of files) {
    const own = file[part] ?? [];
    for (const key of new Set(own.map(keyOf)))
      rows.set(
        key,
        own.filter((row) => keyOf(row) === key),
      );
  }
  return [...rows.values()].flat();
};
const results = {
  machine: files.findLast(({ machine }) => machine)?.machine,
  workloads: merged('workloads', ({ name }) => name),
  shapes: merged('shapes', ({ name }) => name),
  requests: merged('requests', ({ title }) => title),
  // A run of one row must not hide the peak memory of a whole run.
  figures: merged('figures', (figure) => figure.row ?? figure),
};
if (values.chart) writeFileSync(values.chart, chartOf(results.workloads));
console.log(await markdownOf(results));
