/** A counting semaphore whose waiters are served in order, and can give up. */
export class Permits {
  readonly #waiting = new Set<() => void>();

  constructor(private free: number) {}

  /** False if `stop` aborted first. After true, call `release`. */
  acquire(stop: AbortSignal): boolean | Promise<boolean> {
    if (stop.aborted) return false;
    if (this.free > 0) {
      this.free -= 1;
      return true;
    }
    return new Promise((resolve) => {
      const giveUp = () => {
        this.#waiting.delete(grant);
        resolve(false);
      };
      const grant = () => {
        stop.removeEventListener('abort', giveUp);
        resolve(true);
      };
      stop.addEventListener('abort', giveUp, { once: true });
      this.#waiting.add(grant);
    });
  }

  release(): void {
    const [next] = this.#waiting;
    if (!next) {
      this.free += 1;
      return;
    }
    this.#waiting.delete(next);
    next();
  }
}
