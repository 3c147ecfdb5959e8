import type { DataRecord } from '#client/run-answers';
import { stringifyJson } from '#expression/json';
import { ago } from '../terminal/format.js';
import { inert } from '../terminal/inert.js';
import { paint } from '../terminal/paint.js';
import { indented, paragraphs, table } from '../terminal/table.js';
import { yamlView } from './yaml.js';

const LONGEST_ATTRIBUTES = 400;

export function recordsView(records: DataRecord[], now: number): string[] {
  return table<DataRecord>(
    [
      { title: 'name', text: ({ name }) => name, color: () => paint.bold, maxWidth: 60 },
      { title: 'version', align: 'right', text: ({ version }) => String(version) },
      { title: 'written', text: ({ createdAt }) => ago(createdAt, now) },
      {
        title: 'attributes',
        text: ({ attributes }) => stringifyJson(attributes),
        maxWidth: LONGEST_ATTRIBUTES,
      },
    ],
    records,
  );
}

export function versionsView(versions: DataRecord[], now: number): string[] {
  return paragraphs(
    versions.map(({ version, createdAt, run, step, attributes }) => {
      const writer = run === null ? 'a transform' : `step ${step} of run ${run}`;
      const origin = paint.dim(inert(`written ${ago(createdAt, now)} by ${writer}`));
      return [`${paint.bold(`version ${version}`)}  ${origin}`, ...indented(yamlView(attributes))];
    }),
  );
}
