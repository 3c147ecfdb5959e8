import { getMetadataStorage } from 'class-validator';
import type { Schema } from '#documents/domain/schema';

export type RequestClass = new () => object;

export type RequestSchema = Schema & { properties: Record<string, Schema>; required: string[] };

/** What each validator of class-validator says, in JSON Schema. */
const KEYWORDS: Record<string, (constraints: unknown[]) => Schema> = {
  isArray: () => ({ type: 'array' }),
  isBoolean: () => ({ type: 'boolean' }),
  isInt: () => ({ type: 'integer' }),
  isObject: () => ({ type: 'object' }),
  isString: () => ({ type: 'string' }),
  isIso8601: () => ({ type: 'string', format: 'date-time' }),
  isIn: ([values]) => ({ enum: values }),
  matches: ([pattern]) => ({ type: 'string', pattern: (pattern as RegExp).source }),
  min: ([minimum]) => ({ minimum }),
  max: ([maximum]) => ({ maximum }),
  arrayMinSize: ([minItems]) => ({ minItems }),
  arrayMaxSize: ([maxItems]) => ({ maxItems }),
};

/** The schema of what `readRequest` accepts for a class: its keys, their validators and their defaults. */
export function requestSchema(Type: RequestClass): RequestSchema {
  const rules = getMetadataStorage().getTargetValidationMetadatas(Type, '', true, false);
  const properties: Record<string, Schema> = {};
  const required: string[] = [];
  for (const [key, fallback] of Object.entries(new Type()) as [string, unknown][]) {
    const own = rules.filter(({ propertyName }) => propertyName === key);
    const keywords = (ofItems: boolean) =>
      own
        .filter(({ each }) => Boolean(each) === ofItems)
        .reduce<Schema>(
          (all, { name = '', constraints }) => ({ ...all, ...KEYWORDS[name]?.(constraints) }),
          {},
        );
    properties[key] = {
      ...(own.some(({ each }) => each) && { type: 'array', items: keywords(true) }),
      ...keywords(false),
      ...(fallback !== undefined && { default: fallback }),
    };
    if (fallback === undefined && !own.some(({ name }) => name === 'isOptional')) required.push(key);
  }
  return { type: 'object', properties, required, additionalProperties: false };
}
