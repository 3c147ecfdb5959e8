import { Problem } from '#client/problem';
import type { Bus } from './bus.js';

const WORKER_MS = 60_000;

/** Intake reads no source itself. */
export function askWorker<Answer>(bus: Bus, subject: string, job: object): Promise<Answer> {
  return bus.ask<Answer>(subject, job, WORKER_MS).catch((error: unknown) => {
    if (error instanceof Problem) throw error;
    throw new Problem(503, 'worker_unavailable', 'No worker answered. Start one, and try again.');
  });
}
