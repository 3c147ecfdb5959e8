/** The work that every side does. A job is `{ shape, length, writes, serial }`, and a run is given a number `n`. */

export const next = (n) => n * 3 + 1;

export const recordName = (n, step) => `${n}-${step}`;

/**
 * One run, for the peers whose workflows are code. `step(index, input)` performs one durable step. In a `chain`
 * each step takes the output of the one before; in a `fan` they are independent, and `width` of them run at once.
 */
export async function perform({ shape, length, width = 1, n }, step, all) {
  const outputs = [];
  for (let first = 0; first < length; first += width) {
    const indexes = Array.from({ length: Math.min(width, length - first) }, (_, offset) => first + offset);
    const inputOf = (index) => (shape === 'chain' ? (outputs.at(-1) ?? n) : n + index);
    outputs.push(...(await all(indexes.map((index) => step(index, inputOf(index))))));
  }
  return outputs;
}

/** Worked out without `perform`, so that it checks that too. */
export function expectedOutputs({ shape, length }, n) {
  const chained = (index) => 3 ** (index + 1) * n + (3 ** (index + 1) - 1) / 2;
  return Array.from({ length }, (_, index) => (shape === 'chain' ? chained(index) : 3 * (n + index) + 1));
}
