import type { ApplyAnswer, StoredDocument } from '#client/answers';
import { listIn, objectIn } from '#client/json-parts';
import type { Json } from '#expression/json';
import { inert } from '../terminal/inert.js';
import { paint } from '../terminal/paint.js';
import { indented, table } from '../terminal/table.js';
import { changesView } from './changes.js';
import { yamlView } from './yaml.js';

const RESULT_MARKS = { created: paint.green('+'), changed: paint.yellow('~'), unchanged: paint.dim('=') };

export function appliedView(items: ApplyAnswer['items'], dryRun = false): string[] {
  const labelOf = ({ kind, name }: ApplyAnswer['items'][number]) => inert(`${kind} ${name}`);
  const width = items.reduce((widest, item) => Math.max(widest, labelOf(item).length), 0);
  return items.flatMap((item) => {
    const result = dryRun && item.result !== 'unchanged' ? `would be ${item.result}` : item.result;
    return [
      `${RESULT_MARKS[item.result]} ${labelOf(item).padEnd(width)}  ${paint.dim(inert(result))}`,
      ...indented(changesView(item.changes ?? []), '    '),
    ];
  });
}

export function documentsView(documents: StoredDocument[]): string[] {
  return table<StoredDocument>(
    [
      { title: 'kind', text: ({ kind }) => kind },
      { title: 'name', text: ({ name }) => name, color: () => paint.bold },
      { title: 'about', text: about },
    ],
    documents,
  );
}

export function documentView({ kind, name, ...rest }: StoredDocument): string[] {
  return yamlView({ kind, name, ...rest });
}

function about(document: StoredDocument): string {
  if (document.kind === 'connection') return words(document.type);
  if (document.kind === 'thread')
    return Object.keys(objectIn(document.events)).join(', ') || 'any event type';
  if (document.kind === 'model')
    return words(document.type) || Object.keys(objectIn(document.methods)).join(', ');
  if (document.kind === 'workflow')
    return listIn(document.steps)
      .map((step) => words(objectIn(step).name))
      .join(', ');
  return [document.source, document.sink].filter(Boolean).map(portLabel).join(' → ');
}

function portLabel(binding: Json | undefined): string {
  const { port, config } = objectIn(binding);
  const { thread, table: tableName, workflow, path } = objectIn(config);
  return words(port, thread ?? tableName ?? workflow ?? path);
}

function words(...values: (Json | undefined)[]): string {
  return values.filter((value) => typeof value === 'string').join(' ');
}
