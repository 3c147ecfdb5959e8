import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { assertEnforceable, changedMarks } from './authority.js';

const MARKED = { 'x-authority': 'subject' };
const object = (properties) => ({ type: 'object', properties });
const list = (items) => ({ type: 'array', items });

/** Every place for a schema in which a mark could not be enforced. */
const BARRIERS = {
  allOf: (schema) => ({ allOf: [schema] }),
  anyOf: (schema) => ({ anyOf: [{ type: 'null' }, schema] }),
  oneOf: (schema) => ({ oneOf: [schema] }),
  ...Object.fromEntries(
    ['not', 'if', 'then', 'else', 'contains', 'additionalItems', 'unevaluatedItems']
      .concat('additionalProperties', 'unevaluatedProperties', 'propertyNames')
      .map((keyword) => [keyword, (schema) => ({ [keyword]: schema })]),
  ),
  dependentSchemas: (schema) => ({ dependentSchemas: { a: schema } }),
  dependencies: (schema) => ({ dependencies: { a: schema } }),
  patternProperties: (schema) => ({ patternProperties: { '^a': schema } }),
  prefixItems: (schema) => ({ prefixItems: [schema] }),
  'tuple items': (schema) => ({ items: [schema] }),
  "the items after a tuple's": (schema) => ({ prefixItems: [{}], items: schema }),
};

describe('a schema', () => {
  it.each([
    ['the root', MARKED],
    ['a property', object({ a: MARKED })],
    ['nested properties without a type', { properties: { a: { properties: { b: MARKED } } } }],
    ['the items of an array', list(object({ a: list(MARKED) }))],
    ['a value that is itself composed', object({ a: { ...MARKED, oneOf: [{ type: 'string' }, list({})] } })],
    ['a property beside composition', { ...object({ a: MARKED }), anyOf: [{ required: ['a'] }] }],
    ['properties that are named like keywords', object({ allOf: MARKED, $ref: MARKED, const: MARKED })],
    [
      'a property beside a reference',
      { ...object({ a: MARKED, b: { $ref: '#/$defs/b' } }), $defs: { b: {} } },
    ],
  ])('may mark %s', (_, schema) => {
    expect(() => assertEnforceable(schema)).not.toThrow();
  });

  it.each(Object.entries(BARRIERS))('may have no mark under %s, however far down', (_, under) => {
    expect(() => assertEnforceable(under(object({ a: {} })))).not.toThrow();
    for (const schema of [under(MARKED), object({ a: under(list(object({ default: MARKED }))) })])
      expect(() => assertEnforceable(schema)).toThrow(/x-authority at #\/.* cannot be enforced/);
  });

  it.each([
    ['$defs', { ...object({ a: { $ref: '#/$defs/a' } }), $defs: { a: MARKED } }],
    [
      'definitions',
      { ...object({ a: { $ref: '#/definitions/a' } }), definitions: { a: object({ b: MARKED }) } },
    ],
    ['a marked property', object({ a: MARKED, b: { $ref: '#/properties/a' } })],
    ['a property with an escaped name', object({ 'a/b c': MARKED, d: { $ref: '#/properties/a~1b%20c' } })],
    ['an example', { ...object({ a: { $ref: '#/examples/0' } }), examples: [MARKED] }],
  ])('may not reach a mark by a reference to %s', (_, schema) => {
    expect(() => assertEnforceable(schema)).toThrow('cannot be enforced');
  });

  it.each(['other.json', '#anchor', '#/missing'])('may not hide what the reference %s leads to', ($ref) => {
    expect(() => assertEnforceable(object({ a: { $ref } }))).toThrow('reference');
  });

  it.each(['owner', '', true, false, null])('may not give the mark the value %j', (value) => {
    expect(() => assertEnforceable(object({ a: { 'x-authority': value } }))).toThrow('must be "subject"');
  });

  it('may have no cycle, but may use one part twice', () => {
    const looped = object({});
    looped.properties.next = list(looped);
    expect(() => assertEnforceable(looped)).toThrow('cycle');
    expect(() => assertEnforceable(object({ next: { $ref: '#' } }))).toThrow('cycle');
    const part = object({ a: MARKED });
    expect(() => assertEnforceable(object({ left: part, right: part }))).not.toThrow();
  });

  it('may not be too deep, and is told so before the stack runs out', () => {
    const deep = (levels) => Array.from({ length: levels }).reduce(list, MARKED);
    expect(() => assertEnforceable(deep(20))).not.toThrow();
    expect(() => assertEnforceable(deep(100_000))).toThrow('deeper than');
  });

  it('is not marked by data or a name that looks like the mark', () => {
    const schema = {
      anyOf: [{ const: MARKED, default: MARKED, enum: [MARKED] }, object({ 'x-authority': {} })],
    };
    expect(() => assertEnforceable(schema)).not.toThrow();
    expect(changedMarks(object({ 'x-authority': {} }), { 'x-authority': 1 }, {})).toEqual([]);
  });
});

describe('the changed marks', () => {
  const schema = object({
    call: { ...MARKED, ...object({ model: {} }) },
    constructor: MARKED,
    nested: { properties: { target: MARKED, note: {} } },
    steps: list(object({ run: MARKED })),
    tags: list(MARKED),
  });

  it.each([
    ['a change', { call: 1 }, { call: 2 }, ['call']],
    ['an addition or removal', {}, { call: 1 }, ['call']],
    ['null against nothing', {}, { call: null }, ['call']],
    ['a change of type', { call: 1 }, { call: '1' }, ['call']],
    ['an undeclared part of a marked value', { call: { a: [1] } }, { call: { a: [2] } }, ['call']],
    ['a property without a type', { nested: { target: 1 } }, { nested: { target: 2 } }, ['nested.target']],
    ['a parent that is gone', { nested: { target: 1 } }, {}, ['nested.target']],
    ['a parent that is no longer an object', { nested: { target: 1 } }, { nested: [1] }, ['nested.target']],
    ['an added item', { tags: ['a'] }, { tags: ['a', 'b'] }, ['tags.1']],
    ['reordered items', { tags: ['a', 'b'] }, { tags: ['b', 'a'] }, ['tags.0', 'tags.1']],
    ['a property of an item', { steps: [{}, { run: 1 }] }, { steps: [{}] }, ['steps.1.run']],
    ['a name that objects inherit', {}, { constructor: 1 }, ['constructor']],
    ['a whole input', undefined, { call: 1, tags: [1] }, ['call', 'tags.0']],
    ['nothing for another key order', { call: { a: 1, b: 2 } }, { call: { b: 2, a: 1 } }, []],
    [
      'nothing for unmarked values',
      { nested: { target: 1 } },
      { nested: { target: 1, note: 1 }, steps: [{}] },
      [],
    ],
  ])('show %s', (_, one, other, paths) => {
    for (const [before, after] of [
      [one, other],
      [other, one],
    ])
      expect(changedMarks(schema, before, after).map((path) => path.join('.'))).toEqual(paths);
  });

  it('are exactly the edits at or below a mark, and any barrier above a mark makes the schema invalid', async () => {
    const name = fc.constantFrom(
      'a',
      'items',
      'properties',
      'enum',
      'x-authority',
      'constructor',
      '__proto__',
    );
    const route = fc.array(fc.oneof(name, fc.nat(2)), { maxLength: 6 });
    const schemaAlong = (steps, end) =>
      steps.reduceRight(
        (inner, step) => (typeof step === 'number' ? { items: inner } : { properties: { [step]: inner } }),
        end,
      );
    const valueAlong = (steps, end) =>
      steps.reduceRight(
        (inner, step) => (typeof step === 'number' ? [...Array(step).fill(null), inner] : { [step]: inner }),
        end,
      );
    const barrier = fc.constantFrom(...Object.values(BARRIERS));

    await fc.assert(
      fc.property(route, route, barrier, fc.nat(6), fc.jsonValue(), (above, below, under, cut, leaf) => {
        const marked = schemaAlong(above, { ...MARKED, ...schemaAlong(below, {}) });
        const [before, after] = [leaf, [leaf]].map((end) => valueAlong([...above, ...below], end));
        assertEnforceable(marked);
        expect(changedMarks(marked, before, after)).toEqual([above]);
        expect(changedMarks(marked, before, JSON.parse(JSON.stringify(before)))).toEqual([]);
        expect(changedMarks(schemaAlong([...above, ...below], {}), before, after)).toEqual([]);
        const barred = schemaAlong(above.slice(0, cut), under(schemaAlong(above.slice(cut), MARKED)));
        expect(() => assertEnforceable(barred)).toThrow('cannot be enforced');
      }),
      { numRuns: 500 },
    );
  });
});
