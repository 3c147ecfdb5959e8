import { expect, it } from 'vitest';
import { stringifyJson } from '#expression/json';
import { fieldsOf, readFields } from './fields.js';

const fields = fieldsOf({
  required: ['sure', 'anything'],
  properties: {
    constructor: { type: 'string' },
    count: { type: 'integer' },
    sure: { type: 'boolean' },
    keys: { type: 'array', items: { type: ['string', 'number'] } },
    states: { type: 'array', items: { enum: ['dead'] } },
  },
});

it('reads a form as its schema says, and leaves out what is empty', () => {
  expect(readFields(fields, { states: [], count: '' })).toEqual({ sure: false });
  const typed = {
    constructor: '007',
    count: ' 09007199254740993 ',
    keys: '1\r\n\n b \n',
    anything: '{"a":1.0}',
  };
  expect(stringifyJson(readFields(fields, typed))).toBe(
    '{"constructor":"007","count":9007199254740993,"sure":false,"keys":["1","b"],"anything":{"a":1.0}}',
  );
});

it('sends an untouched box as it is shown', () => {
  const boxes = fieldsOf({
    required: ['notify'],
    properties: { notify: { type: 'boolean', default: true } },
  });
  expect(readFields(boxes, {})).toEqual({ notify: true });
  expect(readFields(boxes, { notify: false })).toEqual({ notify: false });
});

it.each([
  [{ count: '1,000' }, /^count: write a number/],
  [{ anything: 'text' }, /^anything: this is not JSON/],
])('refuses %j, naming the field', (typed, message) => {
  expect(() => readFields(fields, typed)).toThrow(message);
});
