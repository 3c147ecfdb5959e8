import { expect, it } from 'vitest';
import { matchAnswers } from './match-answers.js';

const answers = (keys) =>
  keys.map((deliveryKey) => ({ deliveryKey, outcome: { status: 'delivered', ref: deliveryKey } }));
const inputs = answers(['a', 'b']);

it('takes answers in any order', () => {
  expect(matchAnswers(inputs, answers(['b', 'a'])).map(({ ref }) => ref)).toEqual(['a', 'b']);
});

it.each([
  [['a'], 'no answer for "b"'],
  [['a', 'a'], 'two answers for "a"'],
  [['a', 'b', 'c'], 'unknown delivery key "c"'],
])('blocks the drive for the answers %j', (keys, cause) => {
  expect(() => matchAnswers(inputs, answers(keys))).toThrow(
    expect.objectContaining({ phase: 'blocked', message: expect.stringContaining(cause) }),
  );
});
