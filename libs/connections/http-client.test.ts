import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, it } from 'vitest';
import { HttpClient } from './http-client.js';

it('offers a TLS server only HTTP/1.1, where each request has a connection to itself', async () => {
  const { promise: hello, resolve } = Promise.withResolvers();
  await using server = createServer((socket) =>
    socket.once('data', (bytes) => {
      resolve(bytes.toString('latin1'));
      socket.destroy();
    }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `https://127.0.0.1:${server.address().port}`;
  const client = new HttpClient({ name: 'api', url }, undefined, { scrub: String });
  const request = { method: 'POST', path: '/', headers: {}, body: '{}', idempotencyKey: 'a' };
  const call = { stop: new AbortController().signal, timeLeftMs: () => 5000 };
  await expect(client.send(request, call)).rejects.toThrow('Connection "api"');
  await client.close();
  // The handshake's list of protocols: its length, then each name with its own.
  expect(await hello).toContain('\x00\x09\x08http/1.1');
});
