import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MalformedInput, ValueSplitter } from './split-values.js';

function inChunks(text, size) {
  const [bytes, splitter, values] = [Buffer.from(text), new ValueSplitter(), []];
  for (let at = 0; at < bytes.length; at += size)
    values.push(...splitter.push(bytes.subarray(at, at + size)));
  return [...values, ...splitter.end()];
}

const splitValues = (bytes) => inChunks(bytes, 1000);

const values = fc.array(
  fc.oneof(
    fc.record({ data: fc.jsonValue({ stringUnit: 'binary' }) }),
    fc.integer(),
    fc.string({ unit: 'grapheme' }),
  ),
);

describe('splitting JSON values', () => {
  it('gives the same values from lines, pretty text or an array, however the bytes are cut', async () => {
    await fc.assert(
      fc.property(values, fc.integer({ min: 1, max: 50 }), (list, size) => {
        const lines = list.map((value) => JSON.stringify(value));
        const pretty = list.map((value) => JSON.stringify(value, null, 2));
        for (const text of [
          lines.join('\n'),
          `\ufeff${lines.join('\r\n\r\n')}\r\n`,
          pretty.join(' '),
          `[${pretty.join(',\n')}]`,
        ]) {
          expect(inChunks(text, size).map((raw) => JSON.stringify(JSON.parse(raw.text)))).toEqual(lines);
        }
        expect(inChunks(lines.join('\n'), size).map(({ line }) => line)).toEqual(
          lines.map((_, index) => index + 1),
        );
      }),
    );
  });

  it('accepts as an array only what JSON does, and refuses the rest by name', async () => {
    const soup = fc
      .array(fc.constantFrom('[', ']', '{', '}', ',', '"', '1', ' ', '\\', ':', '"a"'))
      .map((parts) => `[${parts.join('')}]`);
    await fc.assert(
      fc.property(soup, (text) => {
        let expected;
        try {
          expected = JSON.parse(text);
        } catch {}
        let found;
        try {
          found = splitValues(Buffer.from(text)).map((raw) => JSON.parse(raw.text));
        } catch (error) {
          expect(error instanceof MalformedInput || error instanceof SyntaxError).toBe(true);
        }
        // Two arrays in a row are no JSON document, but they are two batches.
        if (!found || !/].*\[/.test(text)) expect(found).toEqual(expected);
      }),
      { numRuns: 3000 },
    );
  });

  it('finds the same values, or the same fault, in a whole text as byte by byte', async () => {
    const soup = fc.string({
      unit: fc.constantFrom(...'[]{}{}"",\\\n\r1 é'.split('')),
      maxLength: 40,
      size: 'max',
    });
    const deep = fc.nat(140).map((depth) => `{"a":${'['.repeat(depth)}"]"${']'.repeat(depth)}}`);
    const outcome = (text, size) => {
      try {
        return inChunks(text, size);
      } catch ({ line, message }) {
        return { line, message };
      }
    };
    await fc.assert(
      fc.property(
        fc.oneof(
          soup,
          soup.map((text) => `{${text}}`),
          deep,
        ),
        (text) => {
          expect(outcome(text, 1000)).toEqual(outcome(text, 1));
        },
      ),
      { numRuns: 5000 },
    );
  });

  it('takes a value of millions of parts in one chunk', () => {
    expect(inChunks(`{"a":[${'{},'.repeat(5_000_000)}1]}`, 2 ** 25)).toHaveLength(1);
  });

  it.each([
    ['{}\n{"a":\n{}\n', 2, 'never closed'],
    ['{}\n{"a\n', 2, 'string is not closed'],
    ['[{}\n{}]', 2, 'expected ","'],
    ['{},\n{}', 1, 'expected a JSON value'],
    [Buffer.from('{}\n"caf\xe9"', 'latin1'), 2, 'UTF-8'],
  ])('names the line of %j', (text, line, cause) => {
    expect(() => splitValues(Buffer.from(text))).toThrow(
      expect.objectContaining({ line, message: expect.stringContaining(cause) }),
    );
  });
});
