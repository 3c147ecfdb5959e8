import type { Use } from '#documents/domain/use';
import { canonicalJson } from '#expression/json';
import type { Schedule } from '#plugin/schedule';
import type { Blueprint } from '../../kinds/domain/blueprint.js';

/** What a document's ports say about the data that it names. */
export interface Wiring {
  sourceIdentity: string;
  sinkIdentity: string;
  /** Changes when the keys of records that bring none may be worked out differently. */
  keying: string;
  thread: string | null;
  /** Whether a new start in the source would pass over what it holds already. */
  startsNow: boolean;
  isOnce: boolean;
  /** Without their payloads. */
  schedules: Schedule[];
  reconciles: boolean;
  /** Whether every delivered record gets a receipt. */
  keepsReceipts: boolean;
  references: Pick<Use, 'collection' | 'name' | 'level'>[];
}

export function wiringOf(blueprint: Blueprint): Wiring {
  const { kind, document, declaration, source, sink, references, reconcile, keepsReceipts } = blueprint;
  const transform = kind.transform(document);
  const mappedKey = sink.traits.keyFields?.map((field) => transform.expressionOf?.(field) ?? document);
  return {
    keying: canonicalJson(mappedKey && (source.traits.keyExpression ?? mappedKey)),
    sourceIdentity: `${source.port.name} ${source.traits.identity}`,
    // A sink and its at-most-once twin write to the same place, so receipts hold for both.
    sinkIdentity: `${sink.port.name.replace(/\.once$/, '')} ${sink.traits.identity}`,
    thread: source.traits.thread ?? null,
    startsNow: source.config.from === 'now',
    isOnce: sink.port.delivery === 'at_most_once',
    schedules: (declaration.schedules ?? []).map(({ payload: _payload, ...schedule }) => schedule),
    reconciles: reconcile !== null,
    keepsReceipts,
    references: references.map(({ collection, name, level }) => ({ collection, name, level })),
  };
}
