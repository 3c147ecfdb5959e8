import * as fc from 'fast-check';
import { it } from 'vitest';
import { parseJson } from '#expression/json';
import { isTruthy } from './guard.js';

it('takes only false, null, zero and what is empty as not done', async () => {
  const falsy = ['false', 'null', '0', '""', '[]', '{}'];
  await fc.assert(
    fc.property(
      fc.oneof(fc.json(), fc.constantFrom(...falsy)),
      (text) => isTruthy(parseJson(text)) === !falsy.includes(text),
    ),
    { numRuns: 1000 },
  );
});

it('knows a zero however it is written, and a number too small for a double', async () => {
  const number = fc.tuple(
    fc.constantFrom('', '-'),
    fc.stringMatching(/^[01](\.[007]{1,4})?$/),
    fc.constantFrom('', 'e5', 'E-999', 'e+10'),
  );
  await fc.assert(
    fc.property(number, (parts) => isTruthy(parseJson(parts.join(''))) === (Number(parts[1]) !== 0)),
  );
});
