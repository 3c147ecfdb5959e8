import type { WriteItem } from '#plugin/sink';
import type { Progress } from '../../ledger/domain/parts.js';
import { type Addresses, type Slots, WHOLE } from '../../receipts/domain/addresses.js';
import type { Element } from './elements.js';
import type { Prepared } from './prepare.js';

export interface WriteRules {
  /** Whether the mapped key says where a record goes. */
  hasKeyFields: boolean;
  /** Whether the destination says where a record went. */
  givesRefs: boolean;
  canDelete: boolean;
  hasEach: boolean;
}

/** What one change asks of the sink. */
export interface Writes {
  /** Built one by one, since a round may have room for only some. */
  parts: { slot: string; write(): WriteItem }[];
  /** Slots that the record leaves without a write, because the sink cannot delete or another record lies there. */
  left: string[];
  /** Where the record lies afterwards. */
  slots: Slots;
}

export function wholeWrite(
  { key, op, fields, body, source, destination, traceparent }: Prepared,
  deliveryKey: string,
): WriteItem {
  return {
    deliveryKey,
    key,
    op,
    fields,
    body,
    source,
    ref: destination === key ? null : destination,
    traceparent,
  };
}

/** `later` if where it must go depends on an earlier change of this round. */
export function planWrites(
  prepared: Prepared,
  deliveryKey: string,
  progress: Progress,
  addresses: Addresses,
  { hasKeyFields, givesRefs, canDelete, hasEach }: WriteRules,
): Writes | 'later' {
  const { key, op, source } = prepared;
  if ((givesRefs && addresses.hasChanged(key)) || (op === 'delete' && addresses.hasMoved(key)))
    return 'later';
  const known = addresses.slotsOf(key);
  const whole = wholeWrite(prepared, deliveryKey);
  const keyOf = (slot: string) => (slot === WHOLE ? deliveryKey : `${deliveryKey}-${slot}`);
  const writes: Writes = { parts: [], left: [], slots: new Map() };
  const wanted: Element[] =
    op === 'delete'
      ? []
      : (prepared.elements ?? [{ ...prepared, slot: WHOLE, destination: whole.ref, value: null }]);
  const refOf = ({ slot, destination }: Element) => (givesRefs ? (known.get(slot) ?? null) : destination);
  const slots = (writes.slots = new Map(wanted.map((element) => [element.slot, refOf(element)])));

  if (op === 'delete' || prepared.elements) {
    const isGuessed = op === 'delete' && prepared.turned === null && known.size === 0 && !hasEach;
    const places: Slots =
      isGuessed && (!hasKeyFields || addresses.keysAreNatural) ? new Map([[WHOLE, null]]) : known;
    const kept = new Set(slots.values());
    for (const [slot, ref] of places) {
      if (slots.has(slot)) continue;
      const place = ref ?? (hasKeyFields ? key : null);
      if (!canDelete || (place !== null && (kept.has(place) || addresses.isShared(key, place))))
        writes.left.push(slot);
      else {
        const write = (): WriteItem => ({
          ...whole,
          deliveryKey: keyOf(slot),
          op: 'delete',
          body: 'null',
          fields: null,
          ref,
        });
        writes.parts.push({ slot, write });
      }
    }
  }
  for (const element of wanted) {
    const { slot, body, fields, value } = element;
    const write = () => {
      const own = source === null || value === null ? source : `${source.slice(0, -1)},"element":${value}}`;
      return { ...whole, deliveryKey: keyOf(slot), body, fields, source: own, ref: refOf(element) };
    };
    writes.parts.push({ slot, write });
  }
  const through = new Set([...progress.done, ...progress.refused]);
  if (through.size === 0) return writes;
  writes.parts = writes.parts.filter(({ slot }) => !through.has(slot));
  // A slot that this change has left already, and that has a receipt again, is a later change's to fill or delete.
  const retaken = [...known].filter(([slot]) => through.has(slot) && !slots.has(slot));
  writes.slots = new Map([...slots, ...retaken]);
  return writes;
}

/** The destinations that a round may delete: where its `placed` changes' records lie now, or lie after an earlier change of the round. */
export function mayBeVacated(
  items: Prepared[],
  placed: Prepared[],
  receipts: ReadonlyMap<string, Slots>,
): string[] {
  const vacated = new Set<string>();
  const lastOf = new Map<string, Prepared>();
  for (const item of placed) {
    const { key, op, elements, turned } = item;
    if (op === 'upsert' && !elements) continue;
    lastOf.set(key, item);
    const kept = new Set(elements?.map(({ slot }) => slot));
    if (op === 'delete' && !turned && !receipts.has(key)) vacated.add(key);
    for (const [slot, destination] of receipts.get(key) ?? [])
      if (!kept.has(slot)) vacated.add(destination ?? key);
  }
  for (const item of items) {
    if ((lastOf.get(item.key) ?? item) === item) continue;
    for (const { destination } of item.elements ?? [item]) if (destination !== null) vacated.add(destination);
  }
  return [...vacated];
}
