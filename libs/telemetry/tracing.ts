import type { Attributes, Span, SpanKind, Tracer } from './span.js';

let tracer: Tracer | undefined;

/** Loads OpenTelemetry only if its own settings name somewhere to send spans. */
export async function startTracing(service: string, environment = process.env): Promise<void> {
  const hasEndpoint =
    environment.OTEL_EXPORTER_OTLP_ENDPOINT || environment.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT;
  if (!hasEndpoint || environment.OTEL_SDK_DISABLED === 'true') return;
  tracer = (await import('./exporting-tracer.js')).exportingTracer(service);
}

export async function stopTracing(): Promise<void> {
  await tracer?.stop();
}

/** With tracing off, the parent is handed on as it is. */
export function startSpan(parent: string, name: string, kind: SpanKind, attributes: Attributes = {}): Span {
  return tracer?.start(parent, name, kind, attributes) ?? { traceparent: parent, end() {} };
}
