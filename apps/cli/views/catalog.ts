import type {
  CatalogAnswer,
  CatalogCommand,
  CatalogKind,
  CatalogModelType,
  CatalogPort,
} from '#client/answers';
import type { JsonObject } from '#expression/json';
import { inert } from '../terminal/inert.js';
import { paint } from '../terminal/paint.js';
import { type Column, facts, indented, paragraphs, table } from '../terminal/table.js';
import { keysOf, type SchemaKey } from './schema-keys.js';

type Entry = { name: string; description: string };

export function catalogView({ kinds, ports, model_types: types }: CatalogAnswer): string[] {
  const withRole = (role: CatalogPort['role']) => ports.filter((port) => port.role === role);
  return paragraphs([
    entriesView('kind', kinds),
    entriesView('source', withRole('source')),
    entriesView('sink', withRole('sink'), { title: 'delivery', text: ({ delivery }) => delivery ?? '' }),
    entriesView('model type', types),
    [paint.dim('`pawl catalog <name>` shows the keys of one.')],
  ]);
}

export function kindView({ input_schema: schema, controls, actions, ...kind }: CatalogKind): string[] {
  const commands = (title: string, entries: CatalogCommand[]) =>
    entriesView(
      title,
      entries,
      { title: 'grant', text: ({ level }) => level },
      { title: 'input', text: inputOf },
    );
  return paragraphs([
    heading(kind, 'kind'),
    keysView('key', schema),
    commands('control', controls),
    commands('action', actions),
    ...actions.map((action) => keysView(`input of ${inert(action.name)}`, action.input_schema)),
  ]);
}

export function portView(port: CatalogPort): string[] {
  const about = facts([
    ['delivery', port.delivery],
    ['input shape', port.input_shape],
    ['operations', port.operations?.join(', ')],
  ]);
  return paragraphs([heading(port, port.role), indented(about), keysView('config key', port.config_schema)]);
}

export function modelTypeView(type: CatalogModelType): string[] {
  return paragraphs([
    heading(type, 'model type'),
    keysView('config key', type.config_schema ?? {}),
    entriesView('method', type.methods, { title: 'input', text: inputOf }),
  ]);
}

function heading({ name, description }: Entry, what: string): string[] {
  return [`${paint.bold(inert(name))}  ${paint.dim(inert(what))}`, inert(description)];
}

function entriesView<Row extends Entry>(title: string, rows: Row[], ...between: Column<Row>[]): string[] {
  if (rows.length === 0) return [];
  const name: Column<Row> = { title, text: (row) => row.name, color: () => paint.bold };
  // Descriptions are what the reader came for, so they wrap instead of being cut.
  return table([name, ...between, { title: 'about', text: (row) => row.description }], rows, Infinity);
}

function keysView(title: string, schema: JsonObject): string[] {
  return entriesView<SchemaKey>(
    title,
    keysOf(schema),
    { title: 'type', text: ({ type }) => type },
    { title: 'required', text: ({ required }) => (required ? 'yes' : '') },
  );
}

function inputOf({ input_schema: schema }: { input_schema: JsonObject | null }): string {
  return keysOf(schema ?? {})
    .filter(({ name }) => !name.includes('.'))
    .map(({ name, required }) => (required ? name : `${name}?`))
    .join(', ');
}
