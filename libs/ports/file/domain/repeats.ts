import { numberOf } from '../../digest.js';

/** These bound the memory at 32 MiB for the rows and about 10 MB for the repeats. */
const MOST_ROWS = 2 ** 21;
const MOST_REPEATS = 100_000;

/** Tells equal rows of one file apart, by counting. It must be shown every row, in order, and may be shown one again. */
export class Repeats {
  /** The rows that start before this offset have been counted. */
  #counted = 0;
  #slots = new Float64Array(1024);
  #size = 0;
  #fullAt = Infinity;
  readonly #counts = new Map<number, number>();
  readonly #ordinals = new Map<number, number>();

  /** Whether it needs none of the rows before an offset. */
  hasSeen(offset: number): boolean {
    return this.#counted >= offset || this.#fullAt < Infinity;
  }

  /** Says that it has been shown all the rows before an offset. */
  reach(offset: number): this {
    this.#counted = Math.max(this.#counted, offset);
    return this;
  }

  /** Nothing for the first of its kind. Past the bounds, a row is known by its offset, which loses none. */
  suffixOf(content: string, start: number, end: number): string {
    if (start >= this.#counted) {
      this.#counted = end;
      if (this.#size >= MOST_ROWS || this.#ordinals.size >= MOST_REPEATS)
        this.#fullAt = Math.min(this.#fullAt, start);
      else this.#count(numberOf(content) + 1, start);
    }
    if (start >= this.#fullAt) return `@${start}`;
    const ordinal = this.#ordinals.get(start);
    return ordinal === undefined ? '' : `.${ordinal}`;
  }

  #count(row: number, start: number): void {
    if (!this.#add(row)) {
      const ordinal = (this.#counts.get(row) ?? 1) + 1;
      this.#counts.set(row, ordinal);
      this.#ordinals.set(start, ordinal);
    } else if (++this.#size * 2 > this.#slots.length) {
      const rows = this.#slots;
      this.#slots = new Float64Array(rows.length * 2);
      for (const each of rows) if (each !== 0) this.#add(each);
    }
  }

  #add(row: number): boolean {
    const slots = this.#slots;
    let at = row % slots.length;
    while (slots[at] !== 0 && slots[at] !== row) at = (at + 1) % slots.length;
    const isNew = slots[at] === 0;
    slots[at] = row;
    return isNew;
  }
}
