import type { Catalog } from '#plugin/catalog';
import type { PageItem } from '#plugin/source';
import { type AutomationDocument, type Blueprint, blueprintOf } from '../kinds/domain/blueprint.js';
import { type Prepared, preparer } from './domain/prepare.js';

/** An automation's document, compiled for its rounds. */
export interface Program extends Blueprint {
  prepare: (item: PageItem) => Prepared | null;
  /** Whether the destination keeps one record per key. */
  isKeyed: boolean;
  isOnce: boolean;
}

export function compileProgram(catalog: Catalog, document: AutomationDocument): Program {
  const blueprint = blueprintOf(catalog, document);
  const { kind, source, sink } = blueprint;
  const { keyFields, seesSource } = sink.traits;
  const { operations, delivery } = sink.port;
  const { keyExpression } = source.traits;
  const prepare = preparer({
    transform: kind.transform(document),
    keyExpression,
    keyFields,
    seesSource,
    operations,
  });
  return { ...blueprint, prepare, isKeyed: keyFields !== undefined, isOnce: delivery === 'at_most_once' };
}
