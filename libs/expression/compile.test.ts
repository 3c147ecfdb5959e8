import { describe, expect, test } from 'vitest';
import {
  compileCondition,
  compileExpression,
  compileMap,
  compileTemplate,
  ExpressionError,
} from './compile.js';
import { parseJson, stringifyJson } from './json.js';

const VARIABLES = ['payload', 'item'];
const scope = { payload: { n: 7, name: 'a/b c', none: null, list: [1, 2] }, item: { key: undefined } };

function errorOf(work: () => unknown): ExpressionError {
  try {
    work();
  } catch (error) {
    if (error instanceof ExpressionError) return error;
    throw error;
  }
  throw new Error('Nothing was thrown');
}

describe('expressions and conditions', () => {
  test.each([
    ['payload.n\n  + 1\n', 8],
    [' ${{ payload.n\n + 1 }}\n', 8],
    ['"${{ payload.n }}"', '${{ payload.n }}'],
    ['${{ payload.n }}-${{ payload.n }}', '7-7'],
    ['payload.?missing', null],
    ['[has(item.key), item.keys(), item == {}]', [false, [], true]],
  ])('%j gives %j', (source, expected) => {
    expect(compileExpression(source, VARIABLES)(scope)).toEqual(expected);
  });

  test.each(['1 + 1', '"yes"', 'payload.?n', 'size(payload)', '${{ payload.n }} == 7'])(
    'the condition %s is refused, as it can never be a bool',
    (source) => expect(errorOf(() => compileCondition(source, VARIABLES)).code).toBe('invalid_expression'),
  );

  test('a condition that turns out not to be a bool fails its item', () => {
    const condition = compileCondition('payload.n', VARIABLES);
    expect(errorOf(() => condition(scope)).code).toBe('expression_failed');
    expect(condition({ payload: { n: true } })).toBe(true);
  });

  test('a variable may share its name with a namespace or a type', () => {
    const evaluate = compileExpression('[json.encode(list), json.size()]', ['json', 'list']);
    expect(evaluate({ json: 'abc', list: [1] })).toEqual(['[1]', 3]);
  });
});

describe('maps', () => {
  test('objects and lists nest, literals stay, and absent fields are left out', () => {
    const map = { a: { b: ['payload.n', 'payload.?x', 1.5], c: 'payload.?x' }, d: 'payload.?none', e: true };
    expect(compileMap(map, VARIABLES)(scope)).toStrictEqual({ a: { b: [7, null, 1.5] }, d: null, e: true });
  });

  test('any key can be a field', () => {
    const map = parseJson('{"__proto__":"payload.list","constructor":19.90}');
    expect(stringifyJson(compileMap(map, VARIABLES)(scope))).toBe('{"__proto__":[1,2],"constructor":19.90}');
  });

  test('an error has the path of its field', () => {
    expect(errorOf(() => compileMap({ a: ['1', '1 +'] }, VARIABLES)).path).toEqual(['a', 1]);
    expect(errorOf(() => compileMap({ total: 'payload.x' }, VARIABLES)(scope)).path).toEqual(['total']);
  });
});

describe('templates', () => {
  test.each([
    ['payload.n }}', 'payload.n }}'],
    ['', ''],
    [' ${{ payload.list }}\n', [1, 2]],
    ['${{ payload.n }} ${{ payload.list }}', '7 [1,2]'],
    ["${{ {'a': {'b': '}}'}} }}", { a: { b: '}}' } }],
    ["${{{'a':1}}}", { a: 1 }],
    ['{"a":${{ """x"}}""" + \'\\\'}}\' }}}', '{"a":x"}}\'}}}'],
    ["${{ 1 // it's one\n }}", 1],
  ])('%j gives %j', (template, expected) => {
    expect(compileTemplate(template, VARIABLES)(scope)).toEqual(expected);
  });

  test('encode applies to interpolated values only, lone ones included', () => {
    const template = ['/a b/${{ payload.name }}', '${{ payload.n }}', '/a b'];
    const evaluate = compileTemplate(template, VARIABLES, { encode: encodeURIComponent });
    expect(evaluate(scope)).toEqual(['/a b/a%2Fb%20c', '7', '/a b']);
    expect(errorOf(() => evaluate({ payload: { name: '\ud800' } })).code).toBe('expression_failed');
  });

  test.each(['x${{ payload.none }}', 'x${{ payload.?missing }}'])(
    '%s fails rather than say null',
    (template) => {
      expect(errorOf(() => compileTemplate(template, VARIABLES)(scope)).code).toBe('expression_failed');
    },
  );
});

describe('messages', () => {
  test.each([
    ['paylod.n', /Unknown variable "paylod" at column 1 .*payload, item/],
    ['payload.n.rond()', /Unknown function "rond".*round\(\)/],
    ['math.nope(1)', /Unknown function "math.nope"/],
    ['true &&\n  1 +', /line 2, column 6/],
    ['payload.name.matches("(?=a)")', /Invalid pattern.*RE2/],
    ['timestamp(0).getHours("Mars/Base")', /Unknown time zone/],
    ['payload.n.orValue(1)', /not optional.*\.\?/],
    ['1 == "1"', /Cannot apply == to number and string/],
    ['${{ payload.n', /never closed/],
    [' ', /empty/],
    ['1' + ' + 1'.repeat(2000), /operations nest/],
    ['!'.repeat(90_000) + 'true', /too deep/],
  ])('a bad expression is refused when it is compiled: case %#', (source, message) => {
    const error = errorOf(() => compileExpression(source, VARIABLES));
    expect(error.code).toBe('invalid_expression');
    expect(error.message).toMatch(message);
  });

  test('a missing key is named, with the way to allow for it', () => {
    expect(errorOf(() => compileExpression('payload.email', VARIABLES)(scope)).message).toBe(
      'No key "email" in payload at column 9 of `payload.email`; if it may be absent, write .?email.orValue(…)',
    );
  });

  test.each([
    '{}[payload]',
    'int(payload)',
    'timestamp(payload)',
    'json.decode(payload)',
    'duration(payload)',
  ])('%s stays one short line however large the data', (source) => {
    const { message } = errorOf(() =>
      compileExpression(source, VARIABLES)({ payload: 'x\n\0'.repeat(5000) }),
    );
    expect(message).toMatch(/^\P{Cc}{20,300}$/u);
  });
});
