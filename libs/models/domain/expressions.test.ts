import { expect, it } from 'vitest';
import { Expressions } from './expressions.js';

it('warns of text that looks like an expression without its wrapper, wherever in a template it lies', () => {
  const expressions = new Expressions();
  expressions.warnOfBare(['inputs'], { a: { b: 'inputs.name' }, c: '${{ inputs.name }}', d: 'Dear inputs' });
  expect(expressions.findings).toMatchObject([
    { path: ['inputs', 'a', 'b'], code: 'literal_text', warning: true },
  ]);
});
