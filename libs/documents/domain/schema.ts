import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import formats from 'ajv-formats';
import { approximate, type Json } from '#expression/json';
import { isDuration } from './duration.js';
import type { Finding, Path } from './finding.js';
import { quote, suggest } from './wording.js';

export type Schema = Readonly<Record<string, unknown>>;
export type Check = (value: Json) => Finding[];

export const NAME = /^[A-Za-z0-9_-]{1,100}$/;
export const nameSchema = { type: 'string', format: 'pawl-name' } as const;

/** The name of a variable in expressions. */
export const variableSchema = {
  type: 'string',
  pattern: '^[A-Za-z_][A-Za-z0-9_]*$',
  maxLength: 100,
} as const;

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

export function findingsOf(validate: ValidateFunction, value: Json): Finding[] {
  if (validate(approximate(value))) return [];
  return (validate.errors ?? [])
    .filter(({ keyword }) => keyword !== 'if' && keyword !== 'propertyNames')
    .map(explain);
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
