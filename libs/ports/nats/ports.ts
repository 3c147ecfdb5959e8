import { publishSink } from './publish-sink.js';
import { streamSource } from './stream-source.js';

export const natsPorts = { sources: [streamSource], sinks: [publishSink] };
