import { expect, it } from 'vitest';
import { stringifyJson } from '#expression/json';
import { typedInputs } from './inputs.js';

it.each([
  [{ type: 'string' }, '007', '"007"'],
  [{ type: ['string', 'null'] }, 'true', '"true"'],
  [{ enum: ['1', '2'] }, '1', '"1"'],
  [{ type: 'integer' }, '9007199254740993', '9007199254740993'],
  [{ type: 'integer' }, 'many', '"many"'],
  [{ anyOf: [{ type: 'string' }, { type: 'null' }] }, '7', '"7"'],
  [{ type: 'array', items: { type: 'string' } }, '007, 8', '["007","8"]'],
  [{ type: 'array', items: { type: 'number' } }, '7', '[7]'],
  [{ type: 'array', items: { type: 'string' } }, '["a,b"]', '["a,b"]'],
  [{ type: 'array', items: { type: 'string' } }, '[a,b]', '"[a,b]"'],
  [{ type: 'array' }, '', '[]'],
  [{}, '{"a":[true]}', '{"a":[true]}'],
])('an input of %j reads %s as %s', (schema, text, expected) => {
  expect(stringifyJson(typedInputs(new Map([['k', text]]), { properties: { k: schema } }).k)).toBe(expected);
});

it('reads an input named constructor as it does any other', () => {
  const inputs = typedInputs(new Map([['constructor', '7']]), { additionalProperties: { type: 'string' } });
  expect(stringifyJson(inputs)).toBe('{"constructor":"7"}');
});
