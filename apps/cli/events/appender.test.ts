import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Client } from '#client/client';
import { Problem } from '#client/problem';
import { Appender } from './appender.js';
import { batchesOf, valuesOf } from './batches.js';

/** Sends two batches of two events. The first is stored, and `second` answers the other. */
async function sendTwoBatches(second: (response: ServerResponse) => void): Promise<void> {
  let requests = 0;
  const server = createServer((request, response) => {
    void text(request).then(() =>
      ++requests === 1 ? response.end('{"appended":2,"duplicates":0}') : second(response),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const appender = new Appender(new Client({ url, token: 't', timeoutMs: 2000 }), 'orders', 'a.jsonl');
  const chunks = [Buffer.from('{}\n{}\n'), Buffer.from('\n{}\n{}\n')];
  await appender.send(
    batchesOf(valuesOf(chunks, false), (value) => value.text, true),
    () => undefined,
  );
}

function refuse(problem: Problem): (response: ServerResponse) => void {
  return (response) => response.writeHead(problem.status).end(JSON.stringify(problem));
}

describe('a failure midway', () => {
  it('gives a refused event its line in the file, not in the request', async () => {
    await expect(
      sendTwoBatches(refuse(new Problem(422, 'invalid_event', 'bad', { index: 1, line: 2 }))),
    ).rejects.toMatchObject({
      message: '2 events were appended, up to the one on line 2 of a.jsonl.',
      details: { appended: 2, errors: [{ file: 'a.jsonl', line: 5 }] },
    });
  });

  it('counts what the server stored before it failed', async () => {
    await expect(
      sendTwoBatches(refuse(new Problem(503, 'unavailable', 'down', { appended: 1 }))),
    ).rejects.toMatchObject({ details: { appended: 3 } });
  });

  it.each([
    ['the connection breaks', 'no_answer', (response: ServerResponse) => response.destroy()],
    ['no answer comes', 'no_answer', () => undefined],
    [
      'a proxy answers',
      'unexpected_answer',
      (response: ServerResponse) => response.writeHead(502).end('<html>'),
    ],
  ])('names the lines that are in doubt when %s', async (_case, code, second) => {
    await expect(sendTwoBatches(second)).rejects.toMatchObject({
      code,
      message: expect.stringContaining('lines 4 to 5'),
      details: { appended: 2 },
    });
  });
});
