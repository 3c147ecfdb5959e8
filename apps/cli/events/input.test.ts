import { PassThrough } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { gathered } from './input.js';

function following() {
  const [stream, stop] = [new PassThrough(), new AbortController()];
  return { stream, stop, chunks: gathered(stream, stop.signal) };
}

it('gives what has arrived meanwhile as one chunk', async () => {
  const { stream, chunks } = following();
  stream.write('a');
  expect(String((await chunks.next()).value)).toBe('a');
  for (const text of 'bcd') await setImmediate(stream.write(text));
  stream.end();
  expect((await Array.fromAsync(chunks)).map(String)).toEqual(['bcd']);
});

it('gives all that it has taken before it stops', async () => {
  const { stream, stop, chunks } = following();
  stream.write('a');
  await chunks.next();
  let written = 0;
  for (; written < 3_000_000 && stream.writableLength === 0; written += 1000)
    await setImmediate(stream.write('x'.repeat(1000)));
  const taken = written - stream.writableLength;
  stop.abort();
  let given = 0;
  const readAll = async () => {
    for await (const chunk of chunks) given += chunk.length;
  };
  await expect(readAll()).rejects.toMatchObject({ name: 'AbortError' });
  expect(taken).toBeGreaterThan(2 ** 20);
  expect(given).toBeGreaterThanOrEqual(taken);
});

it('fails when its stream does', async () => {
  const { stream, chunks } = following();
  const next = chunks.next();
  stream.destroy(new Error('unplugged'));
  await expect(next).rejects.toThrow('unplugged');
});
