import type { FastifyInstance } from 'fastify';
import { gauges, histogram, registry } from '#telemetry/metrics';
import { asTraceparent } from '#telemetry/traceparent';
import { startSpan } from '#telemetry/tracing';
import type { Vitals } from './vitals.js';

/** Serves `/metrics`, times every other route, and gives a request that brings a `traceparent` a span. */
export function observe(server: FastifyInstance, service: string, vitals: Vitals): void {
  registry.setDefaultLabels({ pawl_service: service });
  const requests = histogram(
    'pawl_http_request_duration_seconds',
    'HTTP requests, by route and class of status.',
    'route',
    'status',
  );
  gauges(
    { pawl_dependency_up: { help: 'Whether this process reaches it.', label: 'dependency' } },
    async () => {
      const { postgres, nats } = await vitals.readiness();
      return { pawl_dependency_up: { postgres: Number(postgres), nats: Number(nats) } };
    },
  );
  gauges(
    {
      process_cpu_seconds_total: { help: 'User and system CPU time.' },
      process_resident_memory_bytes: { help: 'Resident memory.' },
      nodejs_heap_size_used_bytes: { help: 'Heap in use.' },
    },
    () => {
      const [{ user, system }, { rss, heapUsed }] = [process.cpuUsage(), process.memoryUsage()];
      return {
        process_cpu_seconds_total: (user + system) / 1e6,
        process_resident_memory_bytes: rss,
        nodejs_heap_size_used_bytes: heapUsed,
      };
    },
  );

  server.get('/metrics', async (_, reply) => reply.type(registry.contentType).send(await registry.metrics()));

  server.addHook('onRequest', (request, reply, done) => {
    const { method, headers, routeOptions } = request;
    const parent = asTraceparent(headers.traceparent);
    if (parent) {
      const span = startSpan(parent, `${method} ${routeOptions.url ?? ''}`, 'server', {
        'http.request.method': method,
      });
      headers.traceparent = span.traceparent;
      reply.raw.once('close', () =>
        span.end(reply.statusCode >= 500 ? `HTTP ${reply.statusCode}` : undefined),
      );
    }
    done();
  });
  server.addHook('onResponse', ({ method, routeOptions: { url } }, { statusCode, elapsedTime }, done) => {
    if (url !== '/metrics' && !url?.startsWith('/health/')) {
      requests.observe(
        { route: url ? `${method} ${url}` : 'none', status: `${Math.floor(statusCode / 100)}xx` },
        elapsedTime / 1000,
      );
    }
    done();
  });
}
