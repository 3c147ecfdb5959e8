import { expect, it } from 'vitest';
import { scrubber } from '#connections/domain/masking';
import { Refs } from './refs.js';

it('takes no id from a kept answer in which a part of it was masked', () => {
  const scrub = scrubber(['2024']);
  const kept = new Refs('body.id', scrub).toKeep({ headers: {}, body: '{"no":"2024-17"}' }, 'key', null);
  expect(new Refs('body.no', scrub).resolve(kept)).toMatchObject({
    error: { code: 'ref_unreadable', message: expect.stringContaining('was masked') },
  });
});
