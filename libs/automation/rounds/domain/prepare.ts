import { describeFinding } from '#documents/domain/finding';
import { describeBytes, exceedsBytes, LIMITS } from '#documents/domain/limits';
import { excerpt, messageOf } from '#documents/domain/wording';
import { compileExpression, ExpressionError } from '#expression/compile';
import { isJsonObject, type Json, stringifyJson } from '#expression/json';
import { keyText } from '#plugin/key';
import { TRANSFORM_VARIABLES, type Transform, type TransformScope } from '#plugin/kind';
import { type Outcome, refused, SKIPPED } from '#plugin/outcome';
import type { Operation } from '#plugin/sink';
import type { PageItem, SourceItem } from '#plugin/source';

/** An item after its transform. */
export interface Prepared {
  item: PageItem;
  op: Operation;
  key: string;
  /** The record has a key, but it could not be worked out. */
  unkeyed: boolean;
  /** Set when there is nothing to send. */
  outcome: Outcome | null;
  body: string;
  fields: readonly string[] | null;
  source: string | null;
  /** The mapped key, for an upsert into a sink that keeps one record per key. */
  destination: string | null;
}

export interface PrepareRules {
  transform: Transform;
  keyExpression?: string;
  keyFields?: readonly string[];
  seesSource?: boolean;
  operations: readonly Operation[];
}

const KEY_RULE = 'a key is a string, a number or a boolean, or a list of them, of at most 16,384 characters';

export function preparer(rules: PrepareRules): (item: PageItem) => Prepared | null {
  const { transform, keyFields, seesSource, operations } = rules;
  const keyOf =
    rules.keyExpression === undefined
      ? undefined
      : compileExpression(rules.keyExpression, TRANSFORM_VARIABLES);

  let lastFields: string[] = [];
  /** Records in a row that have the same fields share one list, which then crosses to the sink host once. */
  const fieldsOf = (record: Json) => {
    if (!isJsonObject(record)) return null;
    const fields = Object.keys(record);
    const isSame = fields.length === lastFields.length && fields.every((field, i) => field === lastFields[i]);
    return isSame ? lastFields : (lastFields = fields);
  };

  /** Fills in `prepared`, and answers with the outcome of an item that is not to be sent. */
  const run = (prepared: Prepared, item: SourceItem, scope: TransformScope): Outcome | null => {
    const keyFault = item.key === null && keyOf ? nameByExpression(prepared, scope, keyOf) : null;
    if (item.op === 'upsert' && !transform.accepts(scope)) return SKIPPED;
    if (keyFault || !operations.includes(item.op)) return keyFault ?? SKIPPED;
    if (item.op === 'upsert') {
      const record = transform.map(scope);
      if (keyFields) {
        prepared.destination = mappedKey(keyFields, (field) =>
          isJsonObject(record) ? record[field] : undefined,
        );
        if (prepared.destination === null) {
          return refused(
            'key_missing',
            `The mapped record needs a value for the sink's key (${keyFields.join(', ')}): ${KEY_RULE}`,
          );
        }
        if (prepared.unkeyed) name(prepared, scope, prepared.destination);
      }
      prepared.body = stringifyJson(record);
      prepared.fields = fieldsOf(record);
      if (exceedsBytes(prepared.body, LIMITS.rowBytes)) return tooLarge(item);
    }
    if (seesSource) prepared.source = stringifyJson(scope);
    return null;
  };

  return (pageItem) => {
    const item = pageItem.load();
    if (!item) return null;
    const { key, op, type, change } = item;
    const unkeyed = key === null && !item.fault && (keyOf !== undefined || keyFields !== undefined);
    const prepared: Prepared = {
      item: pageItem,
      op,
      fields: null,
      key: key ?? change,
      unkeyed,
      outcome: null,
      body: 'null',
      source: null,
      destination: null,
    };
    if (item.fault) return { ...prepared, outcome: refused(item.fault.code, item.fault.message) };
    const scope = {
      payload: item.payload,
      item: { key, op, type, occurred_at: item.occurredAt, id: item.id ?? change },
    };
    if (key === null && !unkeyed) scope.item.key = change;
    try {
      prepared.outcome = run(prepared, item, scope);
    } catch (error) {
      prepared.outcome = expressionFault(error, []);
      if (prepared.unkeyed && keyFields && !keyOf) nameByKeyFields(prepared, scope, keyFields, transform);
    }
    return prepared;
  };
}

function tooLarge({ change }: { change: string }): Outcome {
  return refused(
    'row_too_large',
    `The record of change ${change} is larger than max_row_bytes (${describeBytes(LIMITS.rowBytes)})`,
  );
}

function name(prepared: Prepared, scope: TransformScope, key: string): void {
  scope.item.key = prepared.key = key;
  prepared.unkeyed = false;
}

function nameByExpression(prepared: Prepared, scope: TransformScope, keyOf: (scope: TransformScope) => Json) {
  try {
    const key = keyText(keyOf(scope));
    if (key === null) return refused('key_missing', `source.config.key: gave no key: ${KEY_RULE}`);
    name(prepared, scope, key);
    return null;
  } catch (error) {
    return expressionFault(error, ['source', 'config', 'key']);
  }
}

/** An item whose map failed in another field still belongs to its record. */
function nameByKeyFields(
  prepared: Prepared,
  scope: TransformScope,
  fields: readonly string[],
  transform: Transform,
) {
  try {
    const key = mappedKey(fields, (field) => transform.field?.(scope, field));
    if (key !== null) name(prepared, scope, key);
  } catch {
    // The item is dead already, and stays unkeyed.
  }
}

function mappedKey(fields: readonly string[], valueOf: (field: string) => Json | undefined): string | null {
  const values = fields.map((field) => valueOf(field) ?? null);
  return values.some(Array.isArray) ? null : keyText(values);
}

function expressionFault(error: unknown, place: string[]): Outcome {
  if (!(error instanceof ExpressionError))
    return refused('transform_failed', excerpt(messageOf(error), 1000));
  const { code, message, path } = error;
  return refused(code, describeFinding({ path: [...place, ...path], code, message }));
}
