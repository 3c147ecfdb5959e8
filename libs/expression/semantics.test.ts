import { Environment } from '@marcbachmann/cel-js';
import * as fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { compileExpression, ExpressionError } from './compile.js';
import { FUNCTIONS } from './functions/catalog.js';
import { parseJson, stringifyJson } from './json.js';

/** The result as JSON text, or the error code. The scope is frozen, so any change to it throws. */
function outcome(source: string, payload = 'null'): string {
  try {
    return stringifyJson(compileExpression(source, ['payload'])(frozen({ payload: parseJson(payload) })));
  } catch (error) {
    if (error instanceof ExpressionError) return error.code;
    throw error;
  }
}

function frozen<T>(value: T): T {
  if (typeof value === 'object' && value !== null) Object.values(value).forEach(frozen);
  return Object.freeze(value);
}

const int64 = fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n);
const numberText = fc.stringMatching(/^-?(0|[1-9][0-9]{0,24})(\.[0-9]{1,24})?(e-?[0-9]{1,3})?$/);

describe('copies', () => {
  test.each([
    'payload',
    'true ? payload : 0',
    '{"a": payload}.?a.orValue(0)',
    '[payload].map(x, {"k": [x]}).filter(x, true)[0].k[0]',
    'json.decode(json.encode(payload))',
    '[[payload, payload]].flatten().distinct().first()',
    '{}.merge({"constructor": payload}).values().last()',
  ])('%s is exact', async (source) => {
    await fc.assert(
      fc.property(numberText, (number) => {
        for (const text of [number, `{"__proto__":{"constructor":[${number}]},"toJSON":"2024-01-01"}`]) {
          expect(outcome(source, text)).toBe(text);
        }
      }),
    );
  });

  test('a number becomes text digit for digit', async () => {
    await fc.assert(fc.property(numberText, (text) => outcome('string(payload)', text) === `"${text}"`));
  });

  test.each(['constructor', '__proto__', 'toString', 'length', 'text'])(
    '%s is a key like any other',
    (key) => {
      const reach = `payload.map(x, [x.?${key}, x[?'${key}'], has(x.${key})])`;
      expect(outcome(reach, '[{},[],"a",1.0]')).toBe(JSON.stringify(Array(4).fill([null, null, false])));
      expect(outcome(`payload.${key}`, '{}')).toBe('expression_failed');
      expect(outcome(`{'${key}': payload.${key}} == payload`, `{"${key}":{"${key}":1}}`)).toBe('true');
    },
  );
});

describe('numbers', () => {
  test('an int, a double and an exact number of one value behave alike', async () => {
    const operator = fc.constantFrom('+', '-', '*', '%', '<', '>=', '==', '!=');
    const small = fc.integer({ min: -1000, max: 1000 });
    await fc.assert(
      fc.property(small, operator, small, (a, op, b) => {
        const expected = outcome(`${a} ${op} ${b}`);
        for (const text of [`${a}`, `${a}.0`]) {
          expect(outcome(`payload ${op} ${b}`, text)).toBe(expected);
          expect(outcome(`payload ${op} ${b}.0`, text)).toBe(expected);
        }
      }),
    );
  });

  test('64-bit ids compare and add exactly, even with their neighbours', async () => {
    const source =
      '[payload[0] == payload[1], payload[0] < payload[1], payload[1] - payload[0], int(payload[0])]';
    const ids = fc.oneof(
      int64,
      int64.map((id) => BigInt(String(Number(id / 2n)))),
    );
    await fc.assert(
      fc.property(ids, fc.bigInt(-300n, 300n), (id, gap) => {
        const pair = `[${id},${id + gap}]`;
        expect(outcome(source, pair)).toBe(`[${gap === 0n},${gap > 0n},${gap},${id}]`);
        expect(outcome('payload.distinct().size()', pair)).toBe(gap === 0n ? '1' : '2');
        expect(outcome(`payload[0] + ${gap + 300n}`, pair)).toBe(`${id + gap + 300n}`);
      }),
      { numRuns: 500 },
    );
  });

  test('rounding a double agrees with rounding its digits', async () => {
    await fc.assert(
      fc.property(fc.integer(), fc.integer({ min: -2, max: 4 }), (units, places) => {
        const text = (units / 1000).toFixed(4);
        expect(outcome(`round(double(payload), ${places}) == round(payload, ${places})`, text)).toBe('true');
      }),
      { numRuns: 500 },
    );
  });

  test.each([
    [
      '[[1, 2][payload], payload in [1], {1: "a"}[payload], "abc".substring(payload)]',
      '1.0',
      '[2,true,"a","bc"]',
    ],
    [
      '[payload / 3, payload / 2 > 4e15, -payload]',
      '9007199254740993',
      '[3002399751580331,true,-9007199254740993]',
    ],
    ['payload + 2', '9007199254740991', '9007199254740993'],
    ['[payload > 1e308, payload]', '1e400', '[true,1e400]'],
    ['payload == 0.12345678901234567890123', '0.12345678901234567890123', 'true'],
    ['[payload == 0, round(payload), int(payload)]', '-0', '[true,0,0]'],
    ['payload * 2', '1e400', 'expression_failed'],
    ['1 / payload', '0', 'expression_failed'],
    ['[1][payload]', '0.5', 'expression_failed'],
    ['9223372036854775807 + 1', 'null', 'expression_failed'],
    ['int(payload)', '9223372036854775808', 'expression_failed'],
  ])('%s of %s is %s', (source, payload, expected) => expect(outcome(source, payload)).toBe(expected));
});

describe('time', () => {
  afterEach(() => vi.unstubAllEnvs());

  test.each(['UTC', 'America/New_York', 'Pacific/Chatham'])('is the same on a host in %s', (zone) => {
    vi.stubEnv('TZ', zone);
    const cases = [
      ['timestamp("2024-03-10T02:30:00.000001")', '"2024-03-10T02:30:00.000001Z"'],
      ['timestamp("2024-03-10 02:30:00.123456789+05:30")', '"2024-03-09T21:00:00.123456789Z"'],
      ['timestamp("2024-03-10T01:30:00Z").getHours("Europe/Paris")', '2'],
      ['timestamp("2024-07-01T00:00:00Z").getDayOfYear()', '182'],
      ['timestamp("2024-07-01T00:00:00Z").getMinutes("-03:30")', '30'],
      ['timestamp(-0.5)', '"1969-12-31T23:59:59.500Z"'],
      ['timestamp(json.decode("1.7146026E9"))', '"2024-05-01T22:30:00Z"'],
      ['timestamp(json.decode("-15e-1"))', '"1969-12-31T23:59:58.500Z"'],
      ['timestamp(1e-7)', '"1970-01-01T00:00:00.000000100Z"'],
      ['timestamp(json.decode("1e999999999"))', 'expression_failed'],
      ['timestamp(double("nan"))', 'expression_failed'],
      ['timestamp(0) - timestamp(1.000001)', '"-1.000001s"'],
      ['timestamp("2023-02-29")', 'invalid_expression'],
    ];
    expect(cases.map(([source]) => [source, outcome(source!)])).toEqual(cases);
  });
});

test.each([
  '-7 / 2 + -7 % 2',
  '1 / 0 == 1 || true',
  '[0, 1].exists(x, 1 / x == 1) && ![0, 1].all(x, 1 / x == 2)',
  '[1, 2].map(x, [3].map(y, cel.bind(x, x * y, x + y))[0] + x)',
  '{"a": [1]} == {"a": [1]} && {"a": 1} != {"a": 1, "b": 2}',
  '["a,b,".split(","), "".split(","), "ab".split(""), "".split(""), "a,b".split(",", 1)]',
  '[size("a😀"), "abab".indexOf("a", 1), "abab".lastIndexOf("a", 1)]',
  'duration("-1.5h").getMinutes()',
])('%s means what it does in cel-js', (source) => {
  const reference: unknown = new Environment().evaluate(source);
  const plain = (_key: string, value: unknown) => (typeof value === 'bigint' ? Number(value) : value);
  expect(outcome(source)).toBe(JSON.stringify(reference, plain));
});

test('any function on any arguments gives JSON or an ExpressionError', async () => {
  const samples = String.raw`0 -1 2.5 1e300 double("nan") double("inf") "" "a😀" b"\xff" null true [] [[1,2],null]
    {} payload payload.a payload.a[0] payload.a[1] payload.?x timestamp(0) duration("1s") int`;
  const argument = fc.constantFrom(...samples.split(/\s+/));
  for (const [name, definitions] of FUNCTIONS) {
    for (const { parameters } of definitions) {
      const size = { minLength: parameters.length, maxLength: parameters.length };
      await fc.assert(
        fc.property(fc.array(argument, size), (args) => {
          const result = outcome(`${name}(${args.join(', ')})`, '{"a":[1e400,-1e-400,19.90]}');
          if (!/^(invalid_)?expression/.test(result)) parseJson(result);
        }),
      );
    }
  }
});
