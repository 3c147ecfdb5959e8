import { type Queryable, replanned } from '#database/statement';
import { counter, gauges } from '#telemetry/metrics';
import { RUNS_ROLE } from './domain/run.js';

export const runsStarted = counter('pawl_runs_started_total', 'Runs that were started.');
export const runsFinished = counter(
  'pawl_runs_finished_total',
  'Runs that finished, by status. A resumed run counts again.',
  'status',
);

// A series that appears with its first count would hide that one from `increase`.
for (const status of ['succeeded', 'failed', 'cancelled']) runsFinished.inc({ status }, 0);

/** Only an unfinished run has a slot, so this does not grow with the finished ones. */
const OPEN = replanned<{ running: number; suspended: number }>(
  `select count(*) filter (where status = 'running') as running, count(*) filter (where status = 'suspended') as suspended
   from pawl.slots s, lateral (select status from pawl.runs where id = s.id offset 0) run where role = '${RUNS_ROLE}'`,
);

export function exportRunGauges(database: Queryable): void {
  gauges({ pawl_runs: { help: 'Unfinished runs, by status.', label: 'status' } }, async () => ({
    pawl_runs: (await database.query(OPEN))[0]!,
  }));
}
