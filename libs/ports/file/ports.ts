import { fileSink } from './file-sink.js';
import { fileSource } from './file-source.js';
import { rowsSink } from './rows-sink.js';

export const filePorts = { sources: [fileSource], sinks: [fileSink, rowsSink] };
