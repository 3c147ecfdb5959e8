import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { Vault } from './secrets.js';

it('opens a sealed value only with its key and its label, and only unaltered', async () => {
  const [vault, other] = ['one key', 'another key'].map((PAWL_SECRET_KEY) => new Vault({ PAWL_SECRET_KEY }));
  await fc.assert(
    fc.property(fc.string({ unit: 'binary', minLength: 1 }), (text) => {
      const sealed = vault.seal('a', text);
      const altered = sealed.replace(
        /\.(.)([^.]*)$/,
        (_, first, rest) => `.${first === 'A' ? 'B' : 'A'}${rest}`,
      );
      expect([
        vault.open('a', sealed),
        vault.open('b', sealed),
        other.open('a', sealed),
        vault.open('a', altered),
      ]).toEqual([text, null, null, null]);
      expect(vault.seal('a', text)).not.toBe(sealed);
    }),
  );
});

it('opens what the next and the previous key sealed, and seals with neither', () => {
  const keys = { PAWL_PREVIOUS_SECRET_KEY: 'old', PAWL_SECRET_KEY: 'now', PAWL_NEXT_SECRET_KEY: 'new' };
  const vault = new Vault(keys);
  const singles = Object.values(keys).map((PAWL_SECRET_KEY) => new Vault({ PAWL_SECRET_KEY }));
  expect(singles.map((single) => vault.open('a', single.seal('a', 'text')))).toEqual([
    'text',
    'text',
    'text',
  ]);
  expect(singles.map((single) => single.open('a', vault.seal('a', 'text')))).toEqual([null, 'text', null]);
  expect(singles.map((single) => single.marks[0] === vault.outdatedMark)).toEqual([true, false, false]);
  expect(new Vault({ ...keys, PAWL_PREVIOUS_SECRET_KEY: 'now' }).outdatedMark).toBeUndefined();
});
