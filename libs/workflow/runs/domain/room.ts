const MiB = 1024 * 1024;
/** What any run may hold. */
const FREE_BYTES = 32 * 1024;
/** The gap between these keeps a run from being loaded only to be put out again. */
const ENTERING_BYTES = 8 * MiB;
const STAYING_BYTES = 16 * MiB;

/**
 * Bounds the memory that a worker gives to long logs. The longest is not counted and always stays, so a log of any
 * length gets through and keeps no short one waiting.
 */
export class Room {
  readonly #held = new Map<object, number>();
  #bytes = 0;

  /** False if the run has to wait. Either way, call `leave`. */
  enter(holder: object, bytes: number): boolean {
    return this.#hold(holder, bytes, ENTERING_BYTES) || this.#bytes - this.#longest()[1] <= ENTERING_BYTES;
  }

  /** False if the run should give up its turn. */
  grow(holder: object, bytes: number): boolean {
    if (this.#hold(holder, bytes, STAYING_BYTES)) return true;
    const [longest, its] = this.#longest();
    return longest === holder || this.#bytes - its <= STAYING_BYTES;
  }

  leave(holder: object): void {
    this.#bytes -= this.#held.get(holder) ?? 0;
    this.#held.delete(holder);
  }

  #hold(holder: object, bytes: number, limit: number): boolean {
    if (bytes <= FREE_BYTES) return true;
    this.leave(holder);
    this.#held.set(holder, bytes - FREE_BYTES);
    return (this.#bytes += bytes - FREE_BYTES) <= limit;
  }

  #longest(): [holder: object, bytes: number] {
    return [...this.#held].reduce((longest, each) => (each[1] > longest[1] ? each : longest));
  }
}
