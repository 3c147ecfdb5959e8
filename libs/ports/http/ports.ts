import { httpOnceSink, httpSink } from './http-sink.js';
import { httpPagesSource } from './pages-source.js';

export const httpPorts = { sources: [httpPagesSource], sinks: [httpSink, httpOnceSink] };
