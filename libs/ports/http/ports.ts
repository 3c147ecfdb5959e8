import { httpOnceSink, httpSink } from './http-sink.js';

export const httpPorts = { sources: [], sinks: [httpSink, httpOnceSink] };
