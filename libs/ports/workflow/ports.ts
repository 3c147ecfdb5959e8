import { runsSource } from './runs-source.js';
import { workflowSink } from './workflow-sink.js';

export const workflowPorts = { sources: [runsSource], sinks: [workflowSink] };
