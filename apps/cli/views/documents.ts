import { Document, Scalar, type ScalarTag, visit } from 'yaml';
import type { ApplyAnswer, StoredDocument } from '#client/answers';
import { ExactNumber, type Json, type JsonObject, stringifyJson } from '#expression/json';
import { inert, inertLines } from '../terminal/inert.js';
import { paint } from '../terminal/paint.js';
import { table } from '../terminal/table.js';

const RESULT_MARKS = { created: paint.green('+'), changed: paint.yellow('~'), unchanged: paint.dim('=') };

const EXACT_NUMBER: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  identify: (value) => value instanceof ExactNumber,
  resolve: (text) => text,
  stringify: ({ value }) => stringifyJson(value as Json),
};

export function appliedView(items: ApplyAnswer['items'], dryRun = false): string[] {
  const labelOf = ({ kind, name }: ApplyAnswer['items'][number]) => inert(`${kind} ${name}`);
  const width = items.reduce((widest, item) => Math.max(widest, labelOf(item).length), 0);
  return items.map((item) => {
    const result = dryRun && item.result !== 'unchanged' ? `would be ${item.result}` : item.result;
    return `${RESULT_MARKS[item.result]} ${labelOf(item).padEnd(width)}  ${paint.dim(inert(result))}`;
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

/** YAML that reads back as the same value. */
export function yamlView(value: Json): string[] {
  const document = new Document(value, { customTags: [EXACT_NUMBER], aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_key, node) {
      // Only double quotes give the escapes of `inert` their meaning.
      if (typeof node.value === 'string' && inertLines(node.value) !== node.value)
        node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return inertLines(document.toString({ lineWidth: 0 }))
    .replace(/\n$/, '')
    .split('\n');
}

export function documentView({ kind, name, ...rest }: StoredDocument): string[] {
  return yamlView({ kind, name, ...rest });
}

function about(document: StoredDocument): string {
  if (document.kind === 'connection') return words(document.type);
  if (document.kind === 'thread')
    return Object.keys(objectIn(document.events)).join(', ') || 'any event type';
  return [document.source, document.sink].filter(Boolean).map(portLabel).join(' → ');
}

function portLabel(binding: Json | undefined): string {
  const { port, config } = objectIn(binding);
  const { thread, table: tableName, path } = objectIn(config);
  return words(port, thread ?? tableName ?? path);
}

function words(...values: (Json | undefined)[]): string {
  return values.filter((value) => typeof value === 'string').join(' ');
}

function objectIn(value: Json | undefined): JsonObject {
  return typeof value === 'object' && value !== null ? (value as JsonObject) : {};
}
