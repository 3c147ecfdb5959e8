import type { Catalog } from '#plugin/catalog';
import type { PageItem } from '#plugin/source';
import { MAIN_DRIVE } from '../drives/domain/drive.js';
import { type AutomationDocument, type Blueprint, blueprintOf } from '../kinds/domain/blueprint.js';
import { isCopy } from '../receipts/domain/addresses.js';
import { compileCadence, type Next } from '../timers/domain/cadence.js';
import type { ReceiptRules } from './domain/note-delivery.js';
import type { WriteRules } from './domain/plan-writes.js';
import { type Prepared, preparer } from './domain/prepare.js';

/** What a round has to know of its sink. */
export interface SinkRules extends WriteRules, ReceiptRules {
  /** Whether the destination keeps one record per key. */
  isKeyed: boolean;
  isOnce: boolean;
  copiesKey: boolean;
  /** Whether a page that is read again may differ, so that receipts must be there before the write. */
  expectsDeliveries: boolean;
}

/** An automation's document, compiled for the rounds of one of its drives. */
export interface Program extends Blueprint {
  prepare: (item: PageItem) => Prepared | null;
  rules: SinkRules;
  /** When the next poll is due after one has ended, if the drive polls. */
  nextPoll: Next | null;
  listens: boolean;
}

export function compileProgram(catalog: Catalog, document: AutomationDocument, drive = MAIN_DRIVE): Program {
  const blueprint = blueprintOf(catalog, document);
  const { kind, source, sink, declaration, keepsReceipts } = blueprint;
  const { keyFields, seesSource, givesRefs = false, keepsOnePerKey = false } = sink.traits;
  const { keyExpression, pace } = drive === MAIN_DRIVE ? source.traits : {};
  const { onDelete, onFiltered = blueprint.reconcile ? 'delete' : 'skip' } = declaration;
  const { operations } = sink;
  const transform = kind.transform(document);
  const isKeyed = keyFields !== undefined || givesRefs || keepsOnePerKey;
  const isPolled = pace === 'polled';
  return {
    ...blueprint,
    prepare: preparer({
      transform,
      keyExpression,
      keyFields,
      seesSource,
      isPolled,
      isKeyed,
      operations,
      onDelete,
      onFiltered,
    }),
    rules: {
      hasKeyFields: keyFields !== undefined,
      givesRefs,
      keepsReceipts,
      canDelete: operations.includes('delete'),
      isKeyed,
      isOnce: sink.port.delivery === 'at_most_once',
      copiesKey: (keyFields ?? []).every((field) => isCopy(transform.expressionOf?.(field) ?? '')),
      expectsDeliveries:
        !givesRefs &&
        operations.includes('delete') &&
        (blueprint.reconcile !== null || (isPolled && (keepsReceipts || !!transform.each))),
      hasEach: transform.each !== undefined,
    },
    nextPoll: isPolled ? compileCadence(declaration.poll ?? { interval: '1m' }) : null,
    listens: pace === 'listening',
  };
}
