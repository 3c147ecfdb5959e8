import { BudgetFailure, Failure } from './error.js';

/**
 * The work that one evaluation may do. A unit stands for 10 to 20 ns and about 12 bytes. It is counted,
 * never timed, so an item passes or fails alike on every machine and every retry.
 */
const BUDGET = 8_000_000;

/** The price of a thrown failure that an operator then discards. */
const DISCARDED_FAILURE = 500;

/** Evaluation is synchronous, so one counter serves every expression. */
let remaining = BUDGET;

/** Runs `work` with a whole budget of its own. */
export function withBudget<A, R>(work: (argument: A) => R, argument: A): R {
  const outer = remaining;
  remaining = BUDGET;
  try {
    return work(argument);
  } finally {
    remaining = outer;
  }
}

/** Called before the work wherever its size is known, so that a refused value is never allocated. */
export function spend(units: number): void {
  remaining -= units;
  if (remaining < 0) {
    throw new BudgetFailure('The work budget ran out', 'use fewer nested loops or build smaller values');
  }
}

/** Pays for copying, comparing or scanning this many characters or bytes at native speed. */
export function spendText(length: number): void {
  spend(Math.floor(length / 6));
}

/** Pays for hashing a key. V8 hashes only the length of a string over 16,383 characters, so those collide. */
export function spendKey(key: string): void {
  spend(key.length > 16_000 ? key.length * 2 : 2 + (key.length >> 3));
}

/** Listing the keys of a large object sorts its hash table, which costs far more per key. */
export function keysOf(map: object): string[] {
  const keys = Object.keys(map);
  spend(2 + keys.length * (keys.length > 100 ? 16 : 2));
  return keys;
}

/** Pays for a failure that CEL lets an operator outvote, and rethrows anything else. */
export function discard(thrown: unknown): Failure {
  if (!(thrown instanceof Failure) || thrown instanceof BudgetFailure) throw thrown;
  spend(DISCARDED_FAILURE);
  return thrown;
}
