import type { Catalog } from '#plugin/catalog';
import type { PageItem } from '#plugin/source';
import { type AutomationDocument, type Blueprint, blueprintOf } from '../kinds/domain/blueprint.js';
import { isCopy } from '../receipts/domain/addresses.js';
import { type Prepared, preparer } from './domain/prepare.js';

/** An automation's document, compiled for its rounds. */
export interface Program extends Blueprint {
  prepare: (item: PageItem) => Prepared | null;
  /** Whether the destination keeps one record per key. */
  isKeyed: boolean;
  isOnce: boolean;
  copiesKey: boolean;
}

export function compileProgram(catalog: Catalog, document: AutomationDocument): Program {
  const blueprint = blueprintOf(catalog, document);
  const { kind, source, sink } = blueprint;
  const { keyFields, seesSource } = sink.traits;
  const { operations, delivery } = sink.port;
  const { keyExpression } = source.traits;
  const transform = kind.transform(document);
  const copiesKey = (keyFields ?? []).every((field) => isCopy(transform.expressionOf?.(field) ?? ''));
  const prepare = preparer({ transform, keyExpression, keyFields, seesSource, operations });
  return {
    ...blueprint,
    prepare,
    copiesKey,
    isKeyed: keyFields !== undefined,
    isOnce: delivery === 'at_most_once',
  };
}
