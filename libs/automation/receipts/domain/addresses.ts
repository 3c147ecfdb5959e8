/** A record's receipts: by slot, where it lies in the destination, or null for under its own key. */
export type Slots = ReadonlyMap<string, string | null>;

/** A receipt to write or, with no destination at all, to drop. */
export interface ReceiptChange {
  key: string;
  slot: string;
  destination: string | null | undefined;
  /** The drive's revision when a round expected the delivery. Such a change leaves alone a receipt that was there before. */
  expectedAt?: number;
}

/** The slot of a record that is not split by `each`. */
export const WHOLE = '';

/** What is known, before a round sends anything, of where its records lie. */
export interface KnownAddresses {
  /** By record. */
  receipts: ReadonlyMap<string, Slots>;
  /** For each destination that the round may delete, the records whose receipts point to it. */
  claims: ReadonlyMap<string, readonly string[]>;
  /** Whether a record that has no receipt may lie under its own key. */
  hasNaturalKeys: boolean;
  hasReceiptedKeys: boolean;
  /** Whether the map takes the key as it is from the event, which decides until a record has been delivered. */
  copiesKey: boolean;
}

export const NO_ADDRESSES: KnownAddresses = {
  receipts: new Map(),
  claims: new Map(),
  hasNaturalKeys: false,
  hasReceiptedKeys: false,
  copiesKey: false,
};

const COPY = /^(?:(?:int|string)\((?:payload|item)[\w.?]*\)|(?:payload|item)[\w.?]*)$/;
const NONE: Slots = new Map();

export function isCopy(expression: string): boolean {
  return COPY.test(expression.replaceAll(/\$\{\{|\}\}|\s/g, ''));
}

/** Follows a round's changes in order, to say where each delete must go, and whether it may. */
export class Addresses {
  readonly #planned = new Map<string, Slots>();
  readonly #moved = new Set<string>();
  readonly #claims: Map<string, Set<string>>;
  #hasNatural: boolean;
  #hasReceipted: boolean;

  constructor(private readonly known: KnownAddresses) {
    this.#claims = new Map([...known.claims].map(([destination, keys]) => [destination, new Set(keys)]));
    this.#hasNatural = known.hasNaturalKeys;
    this.#hasReceipted = known.hasReceiptedKeys;
  }

  slotsOf(key: string): Slots {
    return this.#planned.get(key) ?? this.known.receipts.get(key) ?? NONE;
  }

  /** Whether the round has a change of the record already. */
  hasChanged(key: string): boolean {
    return this.#planned.has(key);
  }

  /** Whether the record's place depends on whether an upsert of this round passes. */
  hasMoved(key: string): boolean {
    return this.#moved.has(key);
  }

  /** Whether a record that has no receipt would lie under its own key. Otherwise that key may be another's. */
  get keysAreNatural(): boolean {
    return this.#hasNatural || (this.known.copiesKey && !this.#hasReceipted);
  }

  /** Whether another record lies there too. Then the last of them to go deletes it. */
  isShared(key: string, destination: string): boolean {
    const claims = this.#claims.get(destination);
    return claims !== undefined && claims.size > Number(claims.has(key));
  }

  /** Notes where the record lies once its change has passed. */
  place(key: string, slots: Slots): void {
    const before = this.slotsOf(key);
    if (before.has(WHOLE) && slots.has(WHOLE) && before.get(WHOLE) !== slots.get(WHOLE)) this.#moved.add(key);
    for (const destination of before.values()) this.#claims.get(destination ?? key)?.delete(key);
    for (const destination of slots.values()) {
      if (destination === null) this.#hasNatural = true;
      else this.#hasReceipted = true;
      this.#claims.getOrInsertComputed(destination ?? key, () => new Set()).add(key);
    }
    this.#planned.set(key, slots);
  }
}
