import { Ajv, type ErrorObject, type KeywordDefinition, type Options, type ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import { RE2JS } from 're2js';
import { approximate, canonicalJson, isJsonObject, type Json } from '#expression/json';
import { isDuration } from './duration.js';
import type { Finding, Path } from './finding.js';
import { messageOf, quote, suggest } from './wording.js';

export type Schema = Readonly<Record<string, unknown>>;
export type Check = (value: Json) => Finding[];

export const NAME = /^[A-Za-z0-9_-]{1,100}$/;
export const nameSchema = { type: 'string', format: 'pawl-name' } as const;

export function isName(text: string): boolean {
  return NAME.test(text);
}

/** An object that takes no keys but the given ones. */
export function closedObject(properties: Record<string, Schema>, required: string[] = []): Schema {
  return { type: 'object', properties, required, additionalProperties: false };
}

export function documentSchema(kind: string, properties: Record<string, Schema>, required: string[] = []) {
  return closedObject(
    { kind: { const: kind }, name: nameSchema, description: { type: 'string' }, ...properties },
    ['kind', 'name', ...required],
  );
}

const FORMAT_ADVICE: Record<string, string> = {
  'pawl-duration': 'must be a duration such as 500ms, 90s, 15m, 1h or 30d',
  'pawl-name': 'must be 1 to 100 letters, digits, "-" or "_"',
};

const own = new Ajv({ allErrors: true, verbose: true, strict: false, ownProperties: true })
  .addFormat('pawl-duration', isDuration)
  .addFormat('pawl-name', NAME);
formats.default(own);

/** Throws for a schema that `checkSchema` could not use. */
export function compileSchema(schema: Schema): void {
  own.compile(schema);
}

/** Checks a value against one of Pawl's own schemas, and reports everything that is wrong. */
export function checkSchema(schema: Schema, value: Json): Finding[] {
  return findingsOf(own.compile(schema), value);
}

/** Patterns that users write are matched in linear time. */
const linearRegExp = Object.assign(
  (pattern: string) => {
    const compiled = RE2JS.compile(RE2JS.translateRegExp(pattern));
    return { test: (text: string) => compiled.test(text), toString: () => pattern };
  },
  { code: 're2js' },
);

/** Ajv's own compares every pair of objects. */
const linearUniqueItems: KeywordDefinition = {
  keyword: 'uniqueItems',
  type: 'array',
  schemaType: 'boolean',
  errors: false,
  error: { message: 'must not have duplicate items' },
  validate: (isOn: boolean, items: unknown[]) =>
    !isOn || new Set(items.map(canonicalJson)).size === items.length,
};

/** Compiles a JSON Schema that a user wrote: draft-07, or 2020-12 if it says so. Throws for a bad one. */
export function compileUserSchema(schema: Json): Check {
  const options: Options = {
    verbose: true,
    strict: false,
    strictSchema: true,
    ownProperties: true,
    logger: false,
    code: { regExp: linearRegExp },
  };
  const dialect = isJsonObject(schema) && typeof schema.$schema === 'string' ? schema.$schema : '';
  const ajv = dialect.includes('2020-12') ? new Ajv2020(options) : new Ajv(options);
  formats.default(ajv);
  ajv.removeKeyword('uniqueItems').addKeyword(linearUniqueItems);
  // An asynchronous validator answers with a promise, which would read as "valid".
  if (isJsonObject(schema) && '$async' in schema) throw new Error('$async is not supported');
  const validate = ajv.compile(approximate(schema) as Schema);
  // A schema that refers to itself without stepping into the value never ends. The common forms fail here.
  for (const probe of [null, {}, [], '', 0]) validate(probe);
  return (value) => {
    try {
      return findingsOf(validate, value);
    } catch (error) {
      return [{ path: [], code: 'invalid_schema', message: `could not be checked: ${messageOf(error)}` }];
    }
  };
}

function findingsOf(validate: ValidateFunction, value: Json): Finding[] {
  if (validate(approximate(value))) return [];
  return (validate.errors ?? []).filter(({ keyword }) => keyword !== 'if').map(explain);
}

function explain(error: ErrorObject): Finding {
  const path: Path = error.instancePath
    .split('/')
    .slice(1)
    .map((step) => (/^\d+$/.test(step) ? Number(step) : step.replaceAll('~1', '/').replaceAll('~0', '~')));
  const params: Record<string, unknown> = error.params;
  const invalid = (message: string): Finding => ({ path, code: 'invalid_value', message });
  switch (error.keyword) {
    case 'additionalProperties': {
      const key = String(params.additionalProperty);
      const known = Object.keys((error.parentSchema?.properties as Schema | undefined) ?? {});
      const message = `unknown key ${quote(key)}; ${suggest(key, known)}`;
      return { path: [...path, key], code: 'unknown_key', message };
    }
    case 'required':
      return { path, code: 'missing_key', message: `"${String(params.missingProperty)}" is required` };
    case 'enum':
      return invalid(`must be one of ${(params.allowedValues as Json[]).map(String).join(', ')}`);
    case 'const':
      return invalid(`must be ${JSON.stringify(params.allowedValue)}`);
    case 'type': {
      const advice = FORMAT_ADVICE[String(error.parentSchema?.format)];
      return invalid(
        advice ?? `must be ${String(params.type).replaceAll(',', ' or ')}, not ${typeOf(error.data)}`,
      );
    }
    default:
      return invalid(FORMAT_ADVICE[String(params.format)] ?? error.message ?? 'is not valid');
  }
}

function typeOf(value: unknown): string {
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}
