import { setTimeout } from 'node:timers/promises';
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { parseTraceParent } from '@opentelemetry/core';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BatchSpanProcessor, TracerProvider } from '@opentelemetry/sdk-trace';
import type { Tracer } from './span.js';

const KINDS = { server: SpanKind.SERVER, client: SpanKind.CLIENT };
/** A collector that is down must not hold up a service that is stopping. */
const FLUSH_MS = 2000;

export function exportingTracer(service: string): Tracer {
  const provider = new TracerProvider({
    resource: resourceFromAttributes({ 'service.name': `pawl-${service}` }).merge(
      detectResources({ detectors: [envDetector] }),
    ),
    spanProcessors: [new BatchSpanProcessor({ exporter: new OTLPTraceExporter() })],
  });
  const tracer = provider.getTracer('pawl');
  return {
    start(parent, name, kind, attributes) {
      const context = trace.setSpanContext(ROOT_CONTEXT, { ...parseTraceParent(parent)!, isRemote: true });
      const span = tracer.startSpan(name, { kind: KINDS[kind], attributes }, context);
      const { traceId, spanId, traceFlags } = span.spanContext();
      return {
        traceparent: `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, '0')}`,
        end(failure) {
          if (failure !== undefined) span.setStatus({ code: SpanStatusCode.ERROR, message: failure });
          span.end();
        },
      };
    },
    stop: () => Promise.race([provider.shutdown().catch(() => {}), setTimeout(FLUSH_MS)]),
  };
}
