import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  approximate,
  canonicalJson,
  ExactNumber,
  isJsonObject,
  parseJson,
  stringifyJson,
  type JsonObject,
} from './json.js';

const numberText = fc.oneof(
  fc.stringMatching(/^-?(0|[1-9][0-9]{0,21})(\.0{0,8}[0-9]{1,20})?([eE][+-]?[0-9]{1,3})?$/),
  fc.stringMatching(/^-?(0|[1-9][0-9]{0,8})(\.0{0,8}[0-9]{1,8})?$/),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
);
const awkward = fc.constantFrom(
  '"',
  '\\',
  ':1.0,',
  '[1e999,"1"]',
  ' -0 ',
  '\0',
  '\ud800',
  '\n',
  '\u0001exact',
);
const stringText = fc.array(awkward, { maxLength: 4 }).map((parts) => JSON.stringify(parts.join('')));
const keys = fc.constantFrom('a', '__proto__', 'constructor', 'toJSON', 'isLosslessNumber', 'text', ',1.0}');
const { documentText } = fc.letrec<{ documentText: string }>((tie) => ({
  documentText: fc.oneof(
    { maxDepth: 4 },
    numberText,
    stringText,
    fc.constantFrom('null', 'true'),
    fc.array(tie('documentText'), { maxLength: 4 }).map((elements) => `[${elements.join(',')}]`),
    fc
      .uniqueArray(fc.tuple(keys, tie('documentText')), { selector: ([key]) => key, maxLength: 4 })
      .map((members) => `{${members.map(([key, value]) => `"${key}":${value}`).join(',')}}`),
  ),
}));

describe('parseJson', () => {
  test('every document prints back as it was written, and approximates to what JSON.parse gives', async () => {
    await fc.assert(
      fc.property(documentText, (text) => {
        expect(stringifyJson(parseJson(text))).toBe(text);
        expect(JSON.stringify(approximate(parseJson(text)))).toBe(JSON.stringify(JSON.parse(text)));
      }),
      { numRuns: 2000 },
    );
  });

  test('a number is exact just when a double would print differently, wherever it stands', async () => {
    await fc.assert(
      fc.property(numberText, fc.constantFrom('', ' ', '\n', '\r\t'), (text, gap) => {
        const expected = String(Number(text)) === text ? Number(text) : new ExactNumber(text);
        expect(parseJson(gap + text + gap)).toEqual(expected);
        expect(parseJson(`{"a":${gap}${text}${gap}}`)).toEqual({ a: expected });
      }),
      { numRuns: 3000 },
    );
  });

  test('a damaged document is refused just when JSON.parse refuses it', async () => {
    const damage = fc.constantFrom('', '"', ',', '0', '.', 'e', '-', ']', '\\', ' ');
    await fc.assert(
      fc.property(documentText, fc.nat(), damage, (whole, position, character) => {
        const at = position % whole.length;
        const text = whole.slice(0, at) + character + whole.slice(at + 1);
        let native: unknown;
        try {
          native = JSON.parse(text);
        } catch {
          expect(() => parseJson(text)).toThrow(SyntaxError);
          return;
        }
        expect(JSON.stringify(approximate(parseJson(text)))).toBe(JSON.stringify(native));
      }),
      { numRuns: 2000 },
    );
  });

  test.each(['1', '1.0'])('the last duplicate key wins and __proto__ is only a key, beside %s', (number) => {
    const value = parseJson(`{"a":${number},"a":2,"__proto__":{"polluted":${number}}}`) as JsonObject;
    expect(Object.keys(value)).toEqual(['a', '__proto__']);
    expect(value.a).toBe(2);
    expect('polluted' in value).toBe(false);
  });
});

describe('writing', () => {
  const exact = new ExactNumber('1.0');

  test('undefined members and dates are treated as JSON.stringify treats them', () => {
    const value = { a: undefined, b: [undefined], c: new Date(0), d: { toJSON: () => [exact] }, e: '\n' };
    const text = '{"b":[null],"c":"1970-01-01T00:00:00.000Z","d":[1.0],"e":"\\n"}';
    expect([stringifyJson(value), canonicalJson(value)]).toEqual([text, text]);
  });

  test('canonical JSON sorts keys at every depth, numeric ones as text', () => {
    expect(canonicalJson({ b: [{ z: 1, y: exact }], 10: 0, 9: 0 })).toBe(
      '{"10":0,"9":0,"b":[{"y":1.0,"z":1}]}',
    );
  });

  test('an ExactNumber holds nothing but a number, and is no object', () => {
    expect(() => new ExactNumber('1,"admin":true')).toThrow(SyntaxError);
    expect([exact, [], null, {}].map(isJsonObject)).toEqual([false, false, false, true]);
  });

  test('approximate copies only what holds an ExactNumber', () => {
    const plain = { a: [1] };
    const mixed = { plain, exact };
    expect(approximate(plain)).toBe(plain);
    expect((approximate(mixed) as JsonObject).plain).toBe(plain);
    expect(mixed.exact).toBe(exact);
  });
});
