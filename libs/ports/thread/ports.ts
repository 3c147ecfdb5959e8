import { threadSink } from './thread-sink.js';
import { threadSource } from './thread-source.js';

export const threadPorts = { sources: [threadSource], sinks: [threadSink] };
