import { headers } from '@nats-io/transport-node';
import { expect, it } from 'vitest';
import { startEndpoint } from '../support/endpoint.js';
import { webhookSync } from '../support/syncs.js';
import { useSystem } from '../support/system.js';
import { natsClient } from '../support/teams.js';

const system = useSystem();
const trace = (digit, sampled = '01') => `00-${digit.repeat(32)}-${digit.repeat(16)}-${sampled}`;
const tracesAt = (endpoint) =>
  endpoint.requests.map(({ body, headers: { traceparent } }) => [body, traceparent]);

it("hands an event's traceparent on to the destination, through a retry and another thread", async () => {
  const endpoint = await startEndpoint(() => (endpoint.requests.length === 1 ? 500 : 200));
  const sync = await webhookSync(system, endpoint, { retry: { base: '10ms' } });
  const first = system.name('first');
  const source = { port: 'thread', config: { thread: first } };
  await system.client.apply([
    { kind: 'thread', name: first, nats: true },
    { kind: 'sync', name: first, source, sink: { port: 'thread', config: { thread: sync.name } } },
  ]);
  const append = (events, traceparent) =>
    system.http('POST', `/threads/${first}/events`, events, { traceparent });
  await append(
    [
      { key: 1, data: 1 },
      { key: 1, id: 'a', data: 2, traceparent: trace('2') },
    ],
    trace('1'),
  );
  await sync.until({ delivered: 2 });
  await append({ key: 1, data: 3 }, 'not a trace');
  const given = headers();
  given.set('Traceparent', trace('4'));
  await (await natsClient(system)).request(`pawl.thread.${first}`, '{"key":1,"data":4}', { headers: given });
  await sync.until({ delivered: 4 });
  expect(Object.fromEntries(tracesAt(endpoint))).toEqual({ 1: trace('1'), 2: trace('2'), 4: trace('4') });
  expect(tracesAt(endpoint).filter(([body]) => body === 1)).toEqual([
    [1, trace('1')],
    [1, trace('1')],
  ]);
});

it("gives what a command causes the command's traceparent, and nothing after it", async () => {
  const endpoint = await startEndpoint(() => (endpoint.requests.length === 1 ? 422 : 200));
  const sync = await webhookSync(system, endpoint);
  await sync.emit([{ data: 1 }]);
  await sync.drained(1);
  await system.http(
    'POST',
    `/automations/${sync.name}/commands`,
    { command: 'replay', request_id: 'r' },
    { traceparent: trace('c') },
  );
  await sync.drained();
  await sync.emit([{ data: 2 }]);
  await sync.drained();
  expect(tracesAt(endpoint)).toEqual([
    [1, undefined],
    [1, trace('c')],
    [2, undefined],
  ]);
});

it('exports spans that lead from the caller to the destination, if the caller samples', async () => {
  const [collector, endpoint] = [await startEndpoint(() => [200, {}, '{}']), await startEndpoint()];
  const sync = await webhookSync(system, endpoint);
  await system.workers[0].end('SIGTERM');
  const [intake, worker] = await Promise.all(
    ['intake', 'worker'].map((name) => system.replica(name, { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url })),
  );
  for (const traceparent of [trace('a'), trace('b', '00')]) {
    const request = {
      method: 'POST',
      body: '{"key":1,"data":1}',
      headers: { authorization: `Bearer ${system.token}`, traceparent },
    };
    await fetch(`${intake.url}/api/v1/threads/${sync.name}/events`, request);
  }
  await sync.until({ delivered: 2 });
  await Promise.all([intake.end('SIGTERM'), worker.end('SIGTERM')]);

  const spans = collector.accepted.flatMap(({ resourceSpans }) => resourceSpans[0].scopeSpans[0].spans);
  const [request, delivery] = spans.toSorted((a, b) => a.kind - b.kind);
  expect(spans).toHaveLength(2);
  expect(request).toMatchObject({
    name: 'POST /api/v1/threads/:name/events',
    traceId: 'a'.repeat(32),
    parentSpanId: 'a'.repeat(16),
  });
  expect(delivery).toMatchObject({
    name: 'deliver http',
    traceId: request.traceId,
    parentSpanId: request.spanId,
  });
  expect(tracesAt(endpoint).map(([, traceparent]) => traceparent)).toEqual([
    `00-${request.traceId}-${delivery.spanId}-01`,
    expect.stringMatching(/^00-b{32}-\w{16}-00$/),
  ]);
});

it('carries a trace into a run, its nested runs and their calls', async () => {
  const endpoint = await startEndpoint();
  const call = { http: { connection: 'traced', path: '/', body: '${{ inputs.n }}' } };
  await system.client.apply([
    { kind: 'connection', name: 'traced', type: 'http', url: endpoint.url },
    { kind: 'model', name: 'traced', methods: { call } },
    {
      kind: 'workflow',
      name: 'inner',
      steps: [{ name: 'call', task: { modelName: 'traced', method: 'call' } }],
    },
    { kind: 'workflow', name: 'outer', steps: [{ name: 'nest', task: { workflow: 'inner' } }] },
    { kind: 'thread', name: 'traced' },
    {
      kind: 'sync',
      name: 'traced',
      source: { port: 'thread', config: { thread: 'traced' } },
      sink: { port: 'workflow', config: { workflow: 'outer' } },
    },
  ]);
  await system.http('POST', '/workflows/outer/runs', { inputs: { n: 1 } }, { traceparent: trace('1') });
  await system.client.append('traced', [{ data: { n: 2 }, traceparent: trace('2') }]);
  await expect.poll(() => Object.fromEntries(tracesAt(endpoint))).toEqual({ 1: trace('1'), 2: trace('2') });
});
