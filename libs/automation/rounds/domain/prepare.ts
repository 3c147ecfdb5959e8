import { describeBytes, exceedsBytes, LIMITS } from '#documents/domain/limits';
import { compileExpression, under } from '#expression/compile';
import { type Json, stringifyJson } from '#expression/json';
import { keyText } from '#plugin/key';
import { type Declaration, TRANSFORM_VARIABLES, type Transform, type TransformScope } from '#plugin/kind';
import { type Outcome, refused, SKIPPED } from '#plugin/outcome';
import type { Operation } from '#plugin/sink';
import type { PageItem, SourceItem } from '#plugin/source';
import { type Element, mapElements, sharedFields } from './elements.js';
import { destinationOf, KEY_RULE, mappedKey, Refusal, refusalOf } from './naming.js';

/** An item after its transform. */
export interface Prepared {
  item: PageItem;
  /** What the sink is asked to do. */
  op: Operation;
  /** `mapped`: a delete that is sent as an upsert. `filtered`: an upsert that is sent as a delete. */
  turned: 'mapped' | 'filtered' | null;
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
  /** With `each`, these are sent in place of `body`. */
  elements: Element[] | null;
  /** To remember of the record; null to forget it. */
  fingerprint: { key: string; value: string | null } | undefined;
  traceparent: string | undefined;
  /** Set while the map waits for the answer of `transform.call`. */
  call: { inputs: Json; finish(result: Json): Prepared } | null;
}

export interface PrepareRules extends Pick<Declaration, 'onDelete' | 'onFiltered'> {
  transform: Transform;
  keyExpression?: string;
  keyFields?: readonly string[];
  seesSource?: boolean;
  isPolled?: boolean;
  /** Whether the destination keeps one record per key. */
  isKeyed?: boolean;
  operations: readonly Operation[];
}

export function preparer(rules: PrepareRules): (item: PageItem) => Prepared | null {
  const {
    transform,
    keyExpression,
    seesSource,
    operations,
    onDelete = 'delete',
    onFiltered = 'skip',
  } = rules;
  // With `each` the sink's key names an element, not the record.
  const keyFields = transform.each ? undefined : rules.keyFields;
  const keyOf =
    keyExpression === undefined
      ? undefined
      : under(['source', 'config', 'key'], compileExpression(keyExpression, TRANSFORM_VARIABLES));
  let lastFields: string[] | null = null;

  const nameByExpression = (prepared: Prepared, scope: TransformScope): Outcome | null => {
    try {
      const key = keyText(keyOf!(scope));
      if (key === null) return refused('key_missing', `source.config.key: gave no key: ${KEY_RULE}`);
      name(prepared, scope, key);
      return null;
    } catch (error) {
      return refusalOf(error);
    }
  };

  /** An item whose map does not run, or fails in another field, still belongs to its record. */
  const nameByKeyFields = (prepared: Prepared, scope: TransformScope): void => {
    if (!prepared.unkeyed || !keyFields || keyOf) return;
    try {
      const key = mappedKey(keyFields, (field) => transform.field?.(scope, field));
      if (key !== null) name(prepared, scope, key);
    } catch {
      // It stays unkeyed.
    }
  };

  const map = (prepared: Prepared, scope: TransformScope): null => {
    if (transform.each) prepared.elements = mapElements(scope, rules);
    else {
      const record = transform.map(scope);
      if (keyFields) prepared.destination = destinationOf(record, keyFields);
      if (keyFields && prepared.unkeyed) name(prepared, scope, prepared.destination!);
      prepared.body = stringifyJson(record);
      prepared.fields = lastFields = sharedFields(record, lastFields);
      if (exceedsBytes(prepared.body, LIMITS.rowBytes)) throw tooLarge(prepared.item);
    }
    return sendable(prepared, scope);
  };

  const sendable = (prepared: Prepared, { payload, item }: TransformScope): null => {
    if (seesSource) prepared.source = stringifyJson({ payload, item });
    return null;
  };

  const filtered = (prepared: Prepared, scope: TransformScope): Outcome | null => {
    if (onFiltered === 'skip') return SKIPPED;
    nameByKeyFields(prepared, scope);
    if (prepared.unkeyed) return SKIPPED;
    prepared.op = 'delete';
    prepared.turned = 'filtered';
    return sendable(prepared, scope);
  };

  /** Fills in `prepared`, and answers with the outcome of an item that is not to be sent. */
  const run = (prepared: Prepared, scope: TransformScope): Outcome | null => {
    const keyFault = prepared.unkeyed && keyOf ? nameByExpression(prepared, scope) : null;
    if (prepared.op === 'delete' && onDelete !== 'delete') {
      prepared.op = 'upsert';
      if (onDelete === 'skip') return SKIPPED;
      prepared.turned = 'mapped';
    }
    if (prepared.op === 'upsert' && !transform.accepts(scope)) return filtered(prepared, scope);
    if (keyFault || !operations.includes(prepared.op)) return keyFault ?? SKIPPED;
    if (prepared.op === 'delete') return sendable(prepared, scope);
    if (!transform.callInputs) return map(prepared, scope);
    nameByKeyFields(prepared, scope);
    const finish = (result: Json) => attempt(map, { ...prepared, call: null }, { ...scope, result });
    prepared.call = { inputs: transform.callInputs(scope), finish };
    return null;
  };

  const attempt = (work: typeof run, prepared: Prepared, scope: TransformScope): Prepared => {
    try {
      prepared.outcome = work(prepared, scope);
    } catch (error) {
      prepared.outcome = refusalOf(error);
      nameByKeyFields(prepared, scope);
    }
    return prepared;
  };

  return (pageItem) => {
    const item = pageItem.load();
    if (!item) return null;
    const { op, type, change, fault, isKeyedByContent } = item;
    const key = isKeyedByContent && keyFields ? null : item.key;
    const unkeyed = key === null && !fault && (keyOf !== undefined || keyFields !== undefined);
    const prepared: Prepared = {
      item: pageItem,
      op,
      turned: null,
      key: key ?? change,
      unkeyed,
      outcome: fault ? refused(fault.code, fault.message) : null,
      body: 'null',
      fields: null,
      source: null,
      destination: null,
      elements: null,
      fingerprint: fingerprintOf(item, rules),
      traceparent: item.traceparent,
      call: null,
    };
    if (fault) return prepared;
    const about = {
      key: unkeyed ? null : prepared.key,
      op,
      type,
      occurred_at: item.occurredAt,
      id: item.id ?? change,
    };
    attempt(run, prepared, { payload: item.payload, item: about });
    // Where a record can be overwritten, content that comes back is news, which only the record's own key can tell.
    if (isKeyedByContent && keyFields && !prepared.unkeyed)
      prepared.fingerprint &&= { ...prepared.fingerprint, key: prepared.key };
    else if (isKeyedByContent && (rules.isKeyed || transform.each)) prepared.fingerprint = undefined;
    return prepared;
  };
}

function fingerprintOf(
  { key, op, fingerprint }: SourceItem,
  { isPolled }: PrepareRules,
): Prepared['fingerprint'] {
  if (key === null) return undefined;
  if (op === 'delete') return isPolled ? { key, value: null } : undefined;
  return fingerprint === undefined ? undefined : { key, value: fingerprint };
}

function tooLarge({ change }: PageItem): Refusal {
  const limit = describeBytes(LIMITS.rowBytes);
  return new Refusal(
    'row_too_large',
    `The record of change ${change} is larger than max_row_bytes (${limit})`,
  );
}

function name(prepared: Prepared, scope: TransformScope, key: string): void {
  scope.item.key = prepared.key = key;
  prepared.unkeyed = false;
}
