import { assertEnforceable } from '#access/domain/authority';
import { Problem } from '#client/problem';
import { checkInputsSchema } from '#documents/domain/inputs';
import { compileSchema, isName, type Schema } from '#documents/domain/schema';
import { messageOf } from '#documents/domain/wording';
import type { JsonObject } from '#expression/json';
import type { AutomationKind } from './kind.js';
import type { ModelType } from './model.js';
import { BATCHINGS, DELIVERY_MODES, INPUT_SHAPES, OPERATIONS, type SinkPort } from './sink.js';
import type { SourcePort } from './source.js';

/** Each entry's own config type is checked by its schema, so the catalog takes any. */
export interface CatalogEntries {
  sources: SourcePort<never, never>[];
  sinks: SinkPort<never, never>[];
  kinds: AutomationKind<never>[];
  models?: ModelType<never>[];
}

/** The one registry of ports, automation kinds and model types. It refuses an invalid entry when a service starts. */
export class Catalog {
  readonly sources: ReadonlyMap<string, SourcePort<JsonObject>>;
  readonly sinks: ReadonlyMap<string, SinkPort>;
  readonly kinds: ReadonlyMap<string, AutomationKind>;
  readonly models: ReadonlyMap<string, ModelType>;

  constructor({ sources, sinks, kinds, models = [] }: CatalogEntries) {
    for (const port of sources) assertPort('source', port);
    for (const port of sinks) assertPort('sink', port);
    for (const kind of kinds) assertEntry('kind', kind, ['declare', 'transform', 'consume']);
    sinks.forEach(assertDeclaration);
    models.forEach(assertModelType);
    this.models = byName('model type', models as ModelType[]);
    this.sources = byName('source', sources as SourcePort[]);
    this.sinks = byName('sink', sinks as unknown as SinkPort[]);
    this.kinds = byName('kind', kinds as AutomationKind[]);
  }

  source(name: string): SourcePort {
    return required('source', this.sources, name);
  }

  sink(name: string): SinkPort {
    return required('sink', this.sinks, name);
  }

  model(name: string): ModelType {
    return required('model type', this.models, name);
  }

  kind(name: string): AutomationKind {
    return required('kind', this.kinds, name);
  }
}

function byName<Entry extends { name: string }>(role: string, entries: Entry[]): Map<string, Entry> {
  const named = new Map<string, Entry>();
  for (const entry of entries) {
    if (named.has(entry.name)) throw new Error(`The ${role} "${entry.name}" is registered twice.`);
    named.set(entry.name, entry);
  }
  return named;
}

function required<Entry>(role: string, entries: ReadonlyMap<string, Entry>, name: string): Entry {
  const entry = entries.get(name);
  if (!entry)
    throw new Problem(
      409,
      'plugin_missing',
      `The ${role} "${name}" comes from a plugin that is not in PAWL_PLUGINS of every service.`,
    );
  return entry;
}

function assertDeclaration({
  name,
  delivery,
  input_shape,
  batching,
  operations,
}: SinkPort<never, never>): void {
  const declared: [string, readonly unknown[], readonly unknown[]][] = [
    ['delivery', [delivery], DELIVERY_MODES],
    ['input_shape', [input_shape], INPUT_SHAPES],
    ['batching', [batching], BATCHINGS],
    ['operations', operations?.length ? operations : [undefined], OPERATIONS],
  ];
  for (const [field, values, allowed] of declared) {
    if (values.every((value) => allowed.includes(value))) continue;
    throw new Error(`The sink "${name}" must declare ${field} from: ${allowed.join(', ')}.`);
  }
}

function assertModelType(type: ModelType<never>): void {
  assertEntry('model type', type, []);
  const what = `The model type "${type.name}"`;
  assertSchema(what, type.configSchema ?? {});
  const methods = Object.entries(type.methods ?? {});
  if (methods.length === 0) throw new Error(`${what} must have methods.`);
  for (const [name, method] of methods) {
    if (!isName(name) || typeof method?.run !== 'function')
      throw new Error(
        `${what} must give its method "${name}" a run function, and a name of letters, digits, "-" and "_".`,
      );
    if (![undefined, 'at_least_once', 'at_most_once'].includes(method.delivery))
      throw new Error(`${what} must give its method "${name}" a delivery of at_least_once or at_most_once.`);
    const [finding] = checkInputsSchema(method.inputs as JsonObject | undefined);
    if (finding) throw new Error(`${what} has a method "${name}" whose inputs ${finding.message}`);
  }
}

function assertEntry(role: string, entry: { name: string; description: string }, methods: string[]): void {
  if (!/^[\w.-]{1,100}$/.test(entry.name ?? ''))
    throw new Error(`A ${role} needs a name of letters, digits, ".", "-" and "_".`);
  if (typeof entry.description !== 'string')
    throw new Error(`The ${role} "${entry.name}" must have a description.`);
  const missing = methods.find((method) => typeof Reflect.get(entry, method) !== 'function');
  if (missing) throw new Error(`The ${role} "${entry.name}" must have the function ${missing}.`);
}

function assertPort(role: string, port: { name: string; description: string; configSchema: Schema }): void {
  assertEntry(role, port, ['describe', 'open']);
  assertSchema(`The ${role} "${port.name}"`, port.configSchema);
}

/** `owner` starts the sentence of the error. */
export function assertSchema(owner: string, schema: Schema): void {
  try {
    assertEnforceable(schema);
    compileSchema(schema);
  } catch (error) {
    throw new Error(`${owner} has an invalid schema: ${messageOf(error)}`, { cause: error });
  }
}
