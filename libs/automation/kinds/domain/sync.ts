import { checkExpression } from '#documents/domain/check-expression';
import { closedObject } from '#documents/domain/schema';
import { compileCondition, compileMap, ExpressionError } from '#expression/compile';
import { isJsonObject, type Json, type JsonObject, memberOf, stringifyJson } from '#expression/json';
import { type AutomationKind, TRANSFORM_VARIABLES, type TransformScope } from '#plugin/kind';
import type { PortUse } from '#plugin/port';

export type SyncDocument = {
  source: PortUse;
  sink: PortUse;
  transform?: { filter?: string | boolean; map?: string | JsonObject } | null;
};

const portUse = closedObject({ port: { type: 'string' }, config: { type: 'object' } }, ['port', 'config']);

const compileFilter = (filter: string | boolean) => compileCondition(String(filter), TRANSFORM_VARIABLES);

export const syncKind: AutomationKind<SyncDocument> = {
  name: 'sync',
  description: 'Moves records from a source, through a filter and a map, into a sink.',
  inputs: {
    properties: {
      source: portUse,
      transform: {
        ...closedObject({
          filter: { type: ['string', 'boolean'] },
          map: { type: ['string', 'object'], minProperties: 1 },
        }),
        type: ['object', 'null'],
      },
      sink: portUse,
    },
    required: ['source', 'sink'],
  },

  validate({ transform }) {
    const { filter = true, map = 'payload' } = transform ?? {};
    // Field by field, so that one apply reports every bad expression.
    const maps =
      typeof map === 'string' ? [map] : Object.entries(map).map(([field, value]) => ({ [field]: value }));
    return [
      ...checkExpression(['transform', 'filter'], () => compileFilter(filter)),
      ...maps.flatMap((each) =>
        checkExpression(['transform', 'map'], () => compileMap(each, TRANSFORM_VARIABLES)),
      ),
    ];
  },

  declare({ source, sink, transform }) {
    const map = transform?.map;
    return {
      source,
      sink,
      fields: isJsonObject(map) ? { names: Object.keys(map), path: ['transform', 'map'] } : null,
    };
  },

  transform({ transform }) {
    const { filter, map } = transform ?? {};
    const mapWhole =
      map === undefined ? ({ payload }: TransformScope) => payload : compileMap(map, TRANSFORM_VARIABLES);
    const mapField = new Map<string, (scope: TransformScope) => Json>();
    return {
      accepts: filter === undefined ? () => true : placed('filter', compileFilter(filter)),
      map: placed('map', mapWhole),
      expressionOf(name) {
        const expression = isJsonObject(map) ? map[name] : (map ?? 'payload');
        return typeof expression === 'string' ? expression : stringifyJson(expression);
      },
      field(scope, name) {
        if (!mapField.has(name)) {
          const hasField = isJsonObject(map) && Object.hasOwn(map, name);
          mapField.set(name, hasField ? compileMap({ [name]: map[name]! }, TRANSFORM_VARIABLES) : mapWhole);
        }
        const record = mapField.get(name)!(scope);
        return memberOf(record, name);
      },
    };
  },

  async consume(inputs, round) {
    const outcomes = await round.write(inputs);
    return inputs.map(({ deliveryKey }, index) => ({ deliveryKey, outcome: outcomes[index]! }));
  },
};

/** Makes a failure name its place in the document. */
function placed<T>(part: string, evaluate: (scope: TransformScope) => T) {
  return (scope: TransformScope): T => {
    try {
      return evaluate(scope);
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      throw new ExpressionError(error.code, error.message, ['transform', part, ...error.path]);
    }
  };
}
