import { threadSource } from './thread-source.js';

export const threadPorts = { sources: [threadSource], sinks: [] };
