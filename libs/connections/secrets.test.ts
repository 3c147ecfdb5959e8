import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Vault } from './secrets.js';

it('opens a sealed value only with its key and its label, and only unaltered', () => {
  const [vault, other] = [new Vault('one key'), new Vault('another key')];
  fc.assert(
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
