/** A guess that is left untried for longer each time it proves wrong. */
export class Guess {
  #wait = 0;
  #nextWait = 1;

  isWorthTrying(): boolean {
    return this.#wait-- <= 0;
  }

  note(wasRight: boolean): boolean {
    this.#nextWait = wasRight ? Math.max(1, this.#nextWait - 1) : Math.min(1000, 4 * this.#nextWait);
    this.#wait = wasRight ? 0 : this.#nextWait;
    return wasRight;
  }
}
