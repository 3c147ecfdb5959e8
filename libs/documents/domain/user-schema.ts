import { Ajv, type KeywordDefinition, type Options } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import { RE2JS } from 're2js';
import { approximate, canonicalJson, isJsonObject, type Json, stringifyJson } from '#expression/json';
import { type Check, findingsOf, type Schema } from './schema.js';
import { messageOf } from './wording.js';

const COUNTED = 'x-pawl-counted';
/** References that a check may follow: this many, and a few more for each character of the value. */
const STEPS = { base: 1000, perCharacter: 4 };

/** A copy in which each reference is counted. References are the only way for a small schema to do much work. */
function counted(node: unknown, keyword = ''): unknown {
  if (typeof node !== 'object' || node === null) return node;
  if (Array.isArray(node)) return node.map((each) => counted(each));
  const isNames = /^(properties|patternProperties|definitions|\$defs|dependentSchemas|dependencies)$/.test(
    keyword,
  );
  const entries = Object.entries(node as Schema).map(([key, value]) => {
    const isData = !isNames && /^(const|enum|default|examples)$/.test(key);
    return [key, isData ? value : counted(value, isNames ? '' : key)] as const;
  });
  const refers = !isNames && entries.some(([key]) => /^\$(ref|dynamicRef|recursiveRef)$/.test(key));
  return Object.fromEntries(refers ? [...entries, [COUNTED, true]] : entries);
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
    inlineRefs: false,
    code: { regExp: linearRegExp },
  };
  const dialect = isJsonObject(schema) && typeof schema.$schema === 'string' ? schema.$schema : '';
  const ajv = dialect.includes('2020-12') ? new Ajv2020(options) : new Ajv(options);
  formats.default(ajv);
  ajv.removeKeyword('uniqueItems').addKeyword(linearUniqueItems);
  // An asynchronous validator answers with a promise, which would read as "valid".
  if (isJsonObject(schema) && '$async' in schema) throw new Error('$async is not supported');
  let [steps, current, limit] = [0, null as Json, STEPS.base];
  const step = () => {
    if (++steps === STEPS.base) limit += STEPS.perCharacter * stringifyJson(current).length;
    if (steps > limit) throw new Error('its references repeat without end, or far too often');
    return true;
  };
  ajv.addKeyword({ keyword: COUNTED, before: '$ref', validate: step });
  const validate = ajv.compile(counted(approximate(schema)) as Schema);
  const check: Check = (value) => {
    [steps, current, limit] = [0, value, STEPS.base];
    return findingsOf(validate, value);
  };
  // Most schemas that run away do so on any value, and are refused here.
  for (const probe of [null, {}, [], '', 0]) check(probe);
  return (value) => {
    try {
      return check(value);
    } catch (error) {
      return [{ path: [], code: 'invalid_schema', message: `could not be checked: ${messageOf(error)}` }];
    }
  };
}
