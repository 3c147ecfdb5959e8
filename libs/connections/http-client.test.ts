import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { startEndpoint } from '../../test/support/endpoint.js';
import { openHttp } from '../../test/support/http-client.js';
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

const read = (client) =>
  client.send(
    { method: 'GET', path: '/', headers: {}, body: null, idempotencyKey: null },
    { stop: new AbortController().signal, timeLeftMs: () => Infinity },
  );

it('waits for an answer under a timeout that is longer than a timer can hold', async () => {
  const { url } = await startEndpoint(() => delay(20, 200));
  expect(await read(openHttp({ url, timeout: '30d' }))).toMatchObject({ status: 200 });
});

it.each(['user:token', 'token:', ':token'])('sends the credentials %s of its URL', async (pair) => {
  const endpoint = await startEndpoint();
  await read(openHttp({ url: endpoint.url.replace('//', `//${pair}@`) }));
  expect(endpoint.requests[0].headers.authorization).toBe(`Basic ${btoa(pair)}`);
});
