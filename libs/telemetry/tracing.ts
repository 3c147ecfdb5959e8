/** A piece of work in a trace that someone else has started. Pawl starts none of its own. */
export interface Span {
  /** What to hand on. */
  traceparent: string;
  end(failure?: string): void;
}

export type SpanKind = 'server' | 'client';
export type Attributes = Record<string, string | number>;

export interface Tracer {
  start(parent: string, name: string, kind: SpanKind, attributes: Attributes): Span;
  stop(): Promise<void>;
}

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
