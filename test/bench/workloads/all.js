import { copies } from './copy/workload.js';
import { events } from './events/workload.js';
import { workflows } from './workflows/workload.js';

export const ALL = [...events, ...copies, ...workflows];
