import { expect, it } from 'vitest';
import { stringifyJson } from '#expression/json';
import { typedInputs } from './inputs.js';

it.each([
  [{ type: 'string' }, '007', '"007"'],
  [{ type: ['string', 'null'] }, 'true', '"true"'],
  [{ enum: ['1', '2'] }, '1', '"1"'],
  [{ type: 'integer' }, '9007199254740993', '9007199254740993'],
  [{ type: 'integer' }, 'many', '"many"'],
  [{}, '{"a":[true]}', '{"a":[true]}'],
])('an input of %j reads %s as %s', (schema, text, expected) => {
  expect(stringifyJson(typedInputs(new Map([['k', text]]), { properties: { k: schema } }).k)).toBe(expected);
});
