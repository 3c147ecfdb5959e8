import { expect, it } from 'vitest';
import { compileUserSchema } from './user-schema.js';

const ref = (n) => ({ $ref: `#/definitions/d${n}` });
const doubling = Object.fromEntries(
  Array.from({ length: 60 }, (_, n) => [`d${n}`, n === 59 ? {} : { allOf: [ref(n + 1), ref(n + 1)] }]),
);

it('refuses a schema whose references multiply, or else fails the value that reaches them', () => {
  expect(() => compileUserSchema({ definitions: doubling, ...ref(0) })).toThrow('references repeat');
  const check = compileUserSchema({ definitions: doubling, properties: { const: ref(0) } });
  expect([check({ other: 1 }), check({ const: 1 })]).toMatchObject([[], [{ code: 'invalid_schema' }]]);
});

it('checks a large value against an honest recursive schema', () => {
  const check = compileUserSchema({ type: ['array', 'integer'], items: { $ref: '#' }, uniqueItems: true });
  const value = Array.from({ length: 100_000 }, (_, n) => [n]);
  expect(check(value)).toEqual([]);
  expect(check([...value, ['x']])).toMatchObject([{ path: [100_000, 0] }]);
  expect(check([...value, [7]])).toMatchObject([{ message: 'must not have duplicate items' }]);
});

it('leaves data that looks like a reference alone', () => {
  expect(compileUserSchema({ const: { $ref: '#' } })({ $ref: '#' })).toEqual([]);
});
