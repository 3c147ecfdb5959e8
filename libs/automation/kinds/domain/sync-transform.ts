import { checkExpression } from '#documents/domain/check-expression';
import type { Finding } from '#documents/domain/finding';
import { closedObject, nameSchema, variableSchema } from '#documents/domain/schema';
import { compileCondition, compileExpression, compileMap, compileTemplate, under } from '#expression/compile';
import { isJsonObject, type Json, type JsonObject, memberOf, stringifyJson } from '#expression/json';
import { type Declaration, TRANSFORM_VARIABLES, type Transform, type TransformScope } from '#plugin/kind';

export type TransformDocument = {
  filter?: string | boolean;
  map?: string | JsonObject;
  each?: { item: string; in: string; key?: string };
  call?: { model: string; method: string; inputs?: Json };
  on_delete?: Declaration['onDelete'];
  on_filtered?: Declaration['onFiltered'];
};

const expression = { type: 'string' };

export const transformSchema = closedObject({
  filter: { type: ['string', 'boolean'], description: 'An item for which it is false is skipped.' },
  map: {
    type: ['string', 'object'],
    minProperties: 1,
    description: 'An expression for each field, or one for the record. The payload by default.',
  },
  each: {
    ...closedObject({ item: variableSchema, in: expression, key: expression }, ['item', 'in']),
    description: 'Makes a record of each element of a list.',
  },
  call: {
    ...closedObject(
      {
        model: nameSchema,
        method: nameSchema,
        inputs: { type: ['object', 'string'], description: 'The payload by default.' },
      },
      ['model', 'method'],
    ),
    'x-authority': 'subject',
    description: "Runs a model's method, whose answer is result.",
  },
  on_delete: {
    enum: ['delete', 'skip', 'map'],
    description: 'What a delete does. With map it passes through the transform as an upsert.',
  },
  on_filtered: {
    enum: ['skip', 'delete'],
    description: 'What becomes of a delivered record that stops passing the filter.',
  },
});

/** The parts of a transform, each compiled on demand with the variables that it may see. */
function partsOf({ filter = true, each, call, map = each?.item ?? 'payload' }: TransformDocument) {
  const called = [...TRANSFORM_VARIABLES, ...(call ? ['result'] : [])];
  const variables = each ? [...called, each.item] : called;
  return {
    map,
    filter: () => compileCondition(String(filter), TRANSFORM_VARIABLES),
    inputs: () => compileTemplate(call?.inputs ?? '${{ payload }}', TRANSFORM_VARIABLES),
    list: () => compileExpression(each?.in ?? '[]', called),
    key: () => compileExpression(each?.key ?? 'null', variables),
    mapOf: (value: Json) => compileMap(value, variables),
  };
}

export function checkTransform(document: TransformDocument): Finding[] {
  const { map, filter, inputs, list, key, mapOf } = partsOf(document);
  // Field by field, so that one apply reports every bad expression.
  const maps =
    typeof map === 'string' ? [map] : Object.entries(map).map(([field, value]) => ({ [field]: value }));
  const findings = [
    ...checkExpression(['filter'], filter),
    ...checkExpression(['call', 'inputs'], inputs),
    ...checkExpression(['each', 'in'], list),
    ...checkExpression(['each', 'key'], key),
    ...maps.flatMap((each) => checkExpression(['map'], () => mapOf(each))),
  ];
  const refuse = (path: string[], message: string) => findings.push({ path, code: 'invalid_value', message });
  if ([...TRANSFORM_VARIABLES, 'result'].includes(document.each?.item ?? '')) {
    refuse(['each', 'item'], 'is the name of another variable');
  }
  if (document.each && document.on_delete === 'map')
    refuse(['on_delete'], 'cannot be map with each: a delete has no elements');
  return findings;
}

export function compileTransform(document: TransformDocument): Transform {
  const { each, call } = document;
  const { map, filter, inputs, list, key, mapOf } = partsOf(document);
  const placed = <T>(evaluate: (scope: TransformScope) => T, ...path: string[]) =>
    under(['transform', ...path], evaluate);
  const mapWhole = map === 'payload' ? ({ payload }: TransformScope) => payload : mapOf(map);
  const mapField = new Map<string, (scope: TransformScope) => Json>();
  return {
    accepts: document.filter === undefined ? () => true : placed(filter(), 'filter'),
    map: placed(mapWhole, 'map'),
    callInputs: call && placed(inputs(), 'call', 'inputs'),
    each: each && {
      variable: each.item,
      list: placed(list(), 'each', 'in'),
      key: each.key === undefined ? undefined : placed(key(), 'each', 'key'),
    },
    expressionOf(name) {
      const source = isJsonObject(map) ? map[name] : map;
      return typeof source === 'string' ? source : stringifyJson(source);
    },
    field(scope, name) {
      if (!mapField.has(name)) {
        mapField.set(
          name,
          isJsonObject(map) && Object.hasOwn(map, name) ? mapOf({ [name]: map[name]! }) : mapWhole,
        );
      }
      return memberOf(mapField.get(name)!(scope), name);
    },
  };
}
