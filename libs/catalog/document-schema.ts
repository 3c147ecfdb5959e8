import { automationSchema } from '#automation/kinds/domain/check-automation';
import { connectionSchemas } from '#connections/types';
import { DURATION } from '#documents/domain/duration';
import { NAME, type Schema } from '#documents/domain/schema';
import { modelSchema } from '#models/domain/model';
import type { Catalog } from '#plugin/catalog';
import type { AutomationKind } from '#plugin/kind';
import { threadSchema } from '#threads/domain/thread';
import { workflowSchema } from '#workflow/graph/domain/workflow';

/** Pawl's own formats, which no other validator knows. Apply also checks a duration's range. */
const PATTERNS: Record<string, string> = {
  'pawl-name': NAME.source,
  'pawl-duration': DURATION.source,
};

const VARIABLE = { type: 'string', pattern: String.raw`\$\{env:[A-Za-z_]\w*\}` };
const SIDES = ['source', 'sink'] as const;

/**
 * The schemas that apply checks documents with, as standard JSON Schemas that refer to each other under the
 * pointer `base`. `Document` takes a document of any kind.
 */
export function documentSchemas(catalog: Catalog, base: string): Record<string, Schema> {
  const schemas: Record<string, Schema> = {};
  const define = (title: string, schema: Schema, description?: string): Schema => {
    const name = title.replace(/[^\w.-]/g, (character) => `_${character.charCodeAt(0)}_`);
    const { $id: _id, $schema: _dialect, ...body } = schema;
    schemas[name] = standard({ ...(description && { description }), ...body }, base + name);
    return { $ref: base + name };
  };
  const choice = (name: string, key: string, cases: [string, Schema][]): Schema => {
    schemas[name] = chooseBy(key, cases);
    return { $ref: base + name };
  };

  const portUses = SIDES.map((side) => {
    const cases = [...catalog[`${side}s`].values()].map(({ name, configSchema, description }) => {
      const config = define(`${side}.${name}`, configSchema, description);
      return [name, { properties: { config } }] satisfies [string, Schema];
    });
    return { side, use: choice(side, 'port', cases) };
  });
  const automation = (kind: AutomationKind): Schema => ({
    allOf: [
      define(`kind.${kind.name}`, automationSchema(kind), kind.description),
      ...portUses
        .filter(({ side }) => namesPort(kind.inputs.properties[side]))
        .map(({ side, use }) => ({ properties: { [side]: use } })),
    ],
  });
  const connections = connectionSchemas.map((schema): [string, Schema] => {
    const type = String(propertiesOf(schema).type?.const);
    return [type, define(`connection.${type}`, schema)];
  });
  choice('Document', 'kind', [
    ['connection', choice('kind.connection', 'type', connections)],
    ['thread', define('kind.thread', threadSchema)],
    ['model', define('kind.model', modelSchema)],
    ['workflow', define('kind.workflow', workflowSchema)],
    ...[...catalog.kinds.values()].map((kind): [string, Schema] => [kind.name, automation(kind)]),
  ]);
  return schemas;
}

/** For documents as they are written in files, before the CLI has filled in `${env:NAME}`. */
export function editorSchema(catalog: Catalog): Schema {
  const { Document, ...definitions } = documentSchemas(catalog, '#/definitions/');
  const root = { title: 'Pawl document', ...Document, definitions };
  return { $schema: 'http://json-schema.org/draft-07/schema#', ...withVariables(root) };
}

/** With `if`, an editor completes and reports for the chosen case alone. With `oneOf` it has to guess. */
function chooseBy(key: string, cases: [value: string, schema: Schema][]): Schema {
  return {
    type: 'object',
    properties: { [key]: { enum: cases.map(([value]) => value) } },
    required: [key],
    allOf: cases.map(([value, schema]) => ({
      if: { properties: { [key]: { const: value } }, required: [key] },
      // oxlint-disable-next-line unicorn/no-thenable -- a JSON Schema keyword
      then: schema,
    })),
  };
}

function propertiesOf(schema: Schema | undefined): Record<string, Schema | undefined> {
  return (schema?.properties ?? {}) as Record<string, Schema>;
}

function namesPort(input: Schema | undefined): boolean {
  const { port, config } = propertiesOf(input);
  return port !== undefined && config !== undefined;
}

/** Turns Pawl's formats into patterns, and keeps local references working once the schema lies `at` a pointer. */
function standard(schema: Schema, at: string): Schema {
  const { format, $ref } = schema;
  const result = mapSubschemas(schema, (each) => standard(each, at));
  if (typeof $ref === 'string' && /^#(\/|$)/.test($ref)) result.$ref = at + $ref.slice(1);
  if (typeof format === 'string' && Object.hasOwn(PATTERNS, format)) {
    delete result.format;
    result.pattern ??= PATTERNS[format];
  }
  return result;
}

/** Conditions stay as they are: loosening one would refuse documents that apply takes. */
function withVariables(schema: Schema): Schema {
  const result = mapSubschemas(schema, (each, keyword) =>
    ['if', 'not', 'oneOf'].includes(keyword) ? each : withVariables(each),
  );
  if (!narrowsText(schema)) return result;
  const { description, ...narrow } = result;
  return { ...(description !== undefined && { description }), anyOf: [narrow, VARIABLE] };
}

/** Whether the schema takes some strings, but not all. */
function narrowsText(schema: Schema): boolean {
  if (![schema.type ?? 'string'].flat().includes('string')) return false;
  if (Array.isArray(schema.oneOf)) return schema.oneOf.filter(isSchema).some(narrowsText);
  if ([schema.enum, schema.const].flat().some((value) => typeof value === 'string')) return true;
  return ['pattern', 'format', 'minLength', 'maxLength'].some((keyword) => keyword in schema);
}

const HOLDS_NAMED = /^(properties|patternProperties|dependencies|definitions|\$defs)$/;
const HOLDS_SCHEMAS =
  /^(items|additional(Items|Properties)|contains|propertyNames|if|then|else|not|(all|any|one)Of)$/;

/** Follows keywords only, so that a property or a default that happens to be named `format` is left alone. */
function mapSubschemas(schema: Schema, change: (schema: Schema, keyword: string) => Schema) {
  return mapValues(schema, (value, keyword) => {
    const visit = (each: unknown): unknown =>
      Array.isArray(each) ? each.map(visit) : isSchema(each) ? change(each, keyword) : each;
    if (HOLDS_NAMED.test(keyword) && isSchema(value)) return mapValues(value, visit);
    return HOLDS_SCHEMAS.test(keyword) ? visit(value) : value;
  });
}

function mapValues(
  object: Schema,
  change: (value: unknown, key: string) => unknown,
): Record<string, unknown> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

function isSchema(value: unknown): value is Schema {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
