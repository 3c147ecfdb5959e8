/** What is known, before a round sends anything, of where its deleted records lie. */
export interface KnownAddresses {
  /** By record, from receipts. */
  receipts: ReadonlyMap<string, string>;
  /** Destinations that belong to another record. */
  taken: ReadonlySet<string>;
  hasNaturalKeys: boolean;
  hasReceiptedKeys: boolean;
  /** Whether the map takes the key as it is from the event, which decides until a record has been delivered. */
  copiesKey: boolean;
}

const COPY = /^(?:(?:int|string)\((?:payload|item)[\w.?]*\)|(?:payload|item)[\w.?]*)$/;

export function isCopy(expression: string): boolean {
  return COPY.test(expression.replaceAll(/\$\{\{|\}\}|\s/g, ''));
}

/** Follows a round's changes in order, to say where each delete must go. */
export class Addresses {
  readonly #upserted = new Map<string, string>();
  readonly #moved = new Set<string>();
  readonly #taken: Set<string>;
  #hasNatural: boolean;
  #hasReceipted: boolean;

  constructor(private readonly known: KnownAddresses) {
    this.#taken = new Set(known.taken);
    this.#hasNatural = known.hasNaturalKeys;
    this.#hasReceipted = known.hasReceiptedKeys;
  }

  upsert(key: string, destination: string): void {
    const before = this.#upserted.get(key) ?? this.known.receipts.get(key);
    if (before !== undefined && before !== destination) this.#moved.add(key);
    this.#upserted.set(key, destination);
    if (destination === key) this.#hasNatural = true;
    else {
      this.#hasReceipted = true;
      this.#taken.add(destination);
    }
  }

  /**
   * `later` if the record has just moved, so that its place depends on whether that upsert passes. `nowhere`
   * if it was never delivered: its key, read as a destination's, could name another record's row.
   */
  delete(key: string): { destination: string } | 'later' | 'nowhere' {
    if (this.#moved.has(key)) return 'later';
    const destination = this.#upserted.get(key) ?? this.known.receipts.get(key);
    if (destination !== undefined) return { destination };
    const isNatural = this.#hasNatural || (this.known.copiesKey && !this.#hasReceipted);
    return isNatural && !this.#taken.has(key) ? { destination: key } : 'nowhere';
  }
}
