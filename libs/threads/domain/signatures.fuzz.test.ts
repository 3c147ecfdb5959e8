import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { mutated } from '../../../test/support/mutated.js';
import { signers } from '../../../test/support/signers.js';
import { isSignedWith, SCHEMES } from './signatures.js';

const SECRET = `whsec_${Buffer.from('a secret of some length').toString('base64')}`;
const AT = Date.UTC(2027, 0);

describe.each(Object.keys(SCHEMES))('a %s signature', (name) => {
  const sign = (body) => signers[name](SECRET, body, { id: 'event-1', at: AT });
  const accepted = (headers, body) => {
    const claim = SCHEMES[name].claim(headers);
    return claim && isSignedWith(SCHEMES[name].key(SECRET), claim, Buffer.from(body)) ? claim : null;
  };

  it('holds for the body that was signed, and for no other', async () => {
    const bodies = fc
      .string({ unit: 'grapheme' })
      .chain((body) => fc.tuple(fc.constant(body), mutated(fc.constant(body), ' .\n0')));
    await fc.assert(
      fc.property(bodies, ([body, other]) => {
        expect(accepted(sign(body), body)).not.toBeNull();
        expect(accepted(sign(body), other) !== null).toBe(other === body);
      }),
    );
  });

  it('with a damaged header is refused, or still vouches for the same id and time', async () => {
    const headers = sign('{}');
    const { prefix, signedAt } = accepted(headers, '{}');
    const damaged = fc
      .constantFrom(...Object.keys(headers))
      .chain((header) =>
        mutated(fc.constant(headers[header]), '01at=v,. -é').map((text) => ({ ...headers, [header]: text })),
      );
    await fc.assert(
      fc.property(damaged, (given) => {
        const claim = accepted(given, '{}');
        if (claim) expect(claim).toMatchObject({ prefix, signedAt });
      }),
      { numRuns: 1000 },
    );
  });
});
