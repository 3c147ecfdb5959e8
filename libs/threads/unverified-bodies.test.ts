import { PassThrough, Readable } from 'node:stream';
import { expect, it } from 'vitest';
import { UnverifiedBodies } from './unverified-bodies.js';

it('gives up a stalled body for one that arrives, and frees what each held', async () => {
  const bodies = new UnverifiedBodies(100);
  const read = (body) => bodies.read(body, 80, async (bytes) => bytes.length);
  const whole = (size) => read(Readable.from([Buffer.alloc(size)]));
  const stalled = new PassThrough();
  const first = read(stalled);
  stalled.write(Buffer.alloc(60));
  await expect.poll(() => stalled.readableLength).toBe(0);
  expect(await whole(80)).toBe(80);
  stalled.end();
  await expect(first).rejects.toMatchObject({ status: 503 });
  await expect(whole(81)).rejects.toMatchObject({ status: 413 });
  expect(await Promise.all([whole(50), whole(50)])).toEqual([50, 50]);
});
