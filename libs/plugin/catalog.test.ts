import { expect, it } from 'vitest';
import { Catalog } from './catalog.js';

const sink = {
  name: 's',
  description: '',
  configSchema: {},
  describe() {},
  open() {},
  delivery: 'at_least_once',
  input_shape: 'record',
  batching: 'item',
  operations: ['upsert'],
};

it.each([
  ['delivery', undefined],
  ['delivery', 'twice'],
  ['input_shape', undefined],
  ['input_shape', 'blob'],
  ['operations', []],
])('refuses a sink whose %s is %j', (field, value) => {
  expect(new Catalog({ sources: [], kinds: [], sinks: [sink] }).sink('s')).toBe(sink);
  expect(() => new Catalog({ sources: [], kinds: [], sinks: [{ ...sink, [field]: value }] })).toThrow(
    `"s" must declare ${field}`,
  );
});
