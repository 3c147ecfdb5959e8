import { deepStrictEqual } from 'node:assert/strict';
import { expectRequests } from '../harness/endpoint.js';
import { upTo } from '../harness/loops.js';
import { backlog, connectTo } from '../harness/shapes.js';

/** Every event must arrive once, and those of one key in order. */
const posted = ({ port = 'http', keys = Infinity, delayMs }) =>
  async function prepare(rig, size, name) {
    const endpoint = await expectRequests(rig, size, delayMs);
    const sink = { port, config: await connectTo(rig, name, endpoint) };
    const recordOf = (n) => ({ key: n % keys, n });
    const byKey = (records) => records.sort((a, b) => a.key - b.key);
    return {
      work: await backlog(rig, name, size, (n) => ({ key: String(n % keys), data: recordOf(n) }), { sink }),
      check: async () =>
        deepStrictEqual(byKey((await endpoint.received()).bodies), byKey(upTo(size).map(recordOf))),
    };
  };

export const webhookShapes = [
  { name: 'hot-webhook', title: '8 hot keys, into a webhook', size: 10_000, prepare: posted({ keys: 8 }) },
  { name: 'once', title: '`http.once`', size: 10_000, prepare: posted({ port: 'http.once' }) },
  {
    name: 'slow',
    title: 'An endpoint that takes 50 ms, which allows 1,280/s',
    size: 4000,
    prepare: posted({ delayMs: 50 }),
  },
];
