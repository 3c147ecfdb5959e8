import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { mutated } from '../../test/support/mutated.js';
import { Failure } from './error.js';
import { splitTemplate } from './template.js';

const awkward = fc.string({
  unit: fc.constantFrom('}}', '}', '{', '${{', '$', '"', "'", '\\', '//', '\n', 'a', ' '),
});
const { source } = fc.letrec<{ source: string }>((tie) => ({
  source: fc.oneof(
    { maxDepth: 3 },
    awkward.map((text) => JSON.stringify(text)),
    awkward.map((text) => `'''${text.replaceAll(/['\\]/g, '\\$&')}'''`),
    fc.tuple(tie('source'), tie('source')).map(([key, value]) => `{${key}:${value}}`),
    tie('source').map((inner) => `1 // it's { "\n+ ${inner}`),
  ),
}));
const literal = awkward.filter((text) => text !== '' && !text.includes('${{'));
const segments = fc.array(fc.tuple(literal, fc.record({ source }))).map((pairs) => pairs.flat());
const textOf = (list) =>
  list.map((each) => (typeof each === 'string' ? each : `\${{${each.source}}}`)).join('');

it('finds each expression whole, whatever its strings, maps and comments hold', async () => {
  await fc.assert(
    fc.property(segments, (list) => {
      expect(splitTemplate(textOf(list))).toEqual(list);
    }),
    { numRuns: 1000 },
  );
});

it('loses nothing of damaged text, or refuses it as never closed', async () => {
  const bare = (text) => text.replaceAll(/\s/g, '');
  await fc.assert(
    fc.property(mutated(segments.map(textOf), '${}"\'\\/\n'), (text) => {
      let split;
      try {
        split = splitTemplate(text);
      } catch (error) {
        expect(error).toBeInstanceOf(Failure);
        return;
      }
      expect(bare(textOf(split))).toBe(bare(text));
    }),
    { numRuns: 1000 },
  );
});
