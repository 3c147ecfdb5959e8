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
