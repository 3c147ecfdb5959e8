import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatOf } from './formats.js';
import { lineAt, rowAt } from './rows.js';
import { Unreadable } from './text.js';

const noise = fc.string({
  unit: fc.constantFrom(
    '"',
    '""',
    ',',
    ';',
    '\n',
    '\r',
    '\r\n',
    ' ',
    '\t',
    'a',
    '1',
    '{"a":1}',
    '\xff',
    '\xc3\xab',
  ),
  maxLength: 30,
  size: 'max',
});

function spansOf(text, spanAt, from = 0) {
  const spans = [];
  for (let at = from; at < text.length; at = spans.at(-1).next) {
    spans.push(spanAt(text, at, true));
    expect(spans.at(-1).next).toBeGreaterThan(at);
  }
  return spans;
}

it.each([
  ['lines', lineAt],
  ['rows', (text, at, isLast) => rowAt(text, at, isLast, ',', 12)],
])('cuts any text into the same %s, wherever a read ends', async (_, spanAt) => {
  await fc.assert(
    fc.property(noise, (text) => {
      for (const span of spansOf(text, spanAt)) {
        expect(text.slice(span.end, span.next)).toMatch(/^[\r\n]*$/);
        for (let cut = span.start; cut <= text.length; cut++)
          expect(spanAt(text.slice(0, cut), span.start, false) ?? span).toEqual(span);
      }
    }),
    { numRuns: 500 },
  );
});

it.each(['csv', 'jsonl'])(
  'reads each row of a damaged %s file as it would that row alone, or names a fault',
  async (kind) => {
    await fc.assert(
      fc.property(fc.constantFrom('', 'id,name\n', 'id;name\r\n'), noise, (header, rest) => {
        const text = header + rest;
        let format;
        try {
          format = formatOf(text, true, { format: kind });
        } catch (error) {
          expect(error).toBeInstanceOf(Unreadable);
          return;
        }
        if (!format) return;
        const spans = spansOf(text, format.spanAt.bind(format), format.start);
        expect(format.read(text, spans)).toEqual(spans.flatMap((span) => format.read(text, [span])));
      }),
      { numRuns: 1000 },
    );
  },
);
