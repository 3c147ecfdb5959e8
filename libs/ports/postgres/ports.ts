import { tableSink } from './table-sink.js';

export const postgresPorts = { sources: [], sinks: [tableSink] };
