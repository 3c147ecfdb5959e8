import { changesSource } from './changes-source.js';
import { tableSink } from './table-sink.js';
import { tableSource } from './table-source.js';

export const postgresPorts = { sources: [tableSource, changesSource], sinks: [tableSink] };
