import { hash } from 'node:crypto';

/** A seeded generator. Each user has one of its own name, so what one draws does not depend on the others' timing. */
export class Random {
  #state;

  constructor(seed, name) {
    this.#state = hash('sha256', `${seed} ${name}`, 'buffer').readUInt32BE() || 1;
  }

  /** In [0, 1), by xorshift. */
  next() {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return (this.#state >>> 0) / 2 ** 32;
  }

  chance(share) {
    return this.next() < share;
  }

  /** Both ends included. */
  between(least, most) {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  pick(list) {
    return list[this.between(0, list.length - 1)];
  }

  shuffled(list) {
    return list
      .map((each) => [this.next(), each])
      .sort(([a], [b]) => a - b)
      .map(([, each]) => each);
  }
}
