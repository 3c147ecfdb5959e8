import { replanned } from '#database/statement';
import { gauges } from '#telemetry/metrics';
import { allThreadStates } from '#threads/store/streams';
import type { Threads } from '#threads/threads';
import { threadLags } from '../drives/store/lags.js';
import { OPEN_STATES } from '../ledger/domain/row.js';

const ageOf = (instant: string) => `coalesce(extract(epoch from now() - ${instant}), 0)::float8`;
const countsOf = (names: readonly string[], count: (name: string) => string) =>
  `json_build_object(${names.map((name) => `'${name}', ${count(name)}`).join(', ')})`;

type Counts = Record<string, number>;

/** The oldest row of a drive and state is the first in its index range, so this costs the same for any ledger. */
const READ = replanned<{ phases: Counts; states: Counts; unresolved: number; pending: number }>(
  `select ${countsOf(
    ['active', 'paused', 'degraded', 'backpressure', 'blocked'],
    (phase) => `count(*) filter (where case when paused then 'paused' else phase end = '${phase}')`,
  )} as phases,
     ${countsOf(OPEN_STATES, (state) => `coalesce(sum(${state}), 0)`)} as states,
     (select ${ageOf('min(created_at)')} from pawl.drives d, unnest('{retrying,waiting,uncertain}'::text[]) wanted (state), lateral
        (select created_at from pawl.ledger l where drive_id = d.id and l.state = wanted.state order by position limit 1) oldest
      where not d.paused and d.retrying + d.waiting + d.uncertain > 0) as unresolved,
     (select ${ageOf('min(created_at)')} from pawl.commands where state = 'pending') as pending
   from pawl.drives`,
);

/** They describe the whole system, so every dispatcher gives the same. */
export function exportAutomationGauges({ database, bus }: Threads): void {
  gauges(
    {
      pawl_drives: { help: 'Drives, by phase.', label: 'phase' },
      pawl_ledger_items: { help: 'Open ledger items, by state.', label: 'state' },
      pawl_oldest_unresolved_age_seconds: {
        help: 'Since the oldest unresolved item of a drive that is not paused entered the ledger.',
      },
      pawl_oldest_pending_command_age_seconds: {
        help: 'Since the oldest command that is not yet applied was sent.',
      },
    },
    async () => {
      const { phases, states, unresolved, pending } = (await database.query(READ))[0]!;
      return {
        pawl_drives: phases,
        pawl_ledger_items: states,
        pawl_oldest_unresolved_age_seconds: unresolved,
        pawl_oldest_pending_command_age_seconds: pending,
      };
    },
  );
  gauges(
    {
      pawl_lag_events: {
        help: 'Events that drives which are not paused have yet to read from their threads.',
      },
      pawl_max_lag_events: { help: 'The same for the drive that is furthest behind.' },
    },
    async () => {
      const lags = (await threadLags(database, await allThreadStates(bus)))
        .filter(({ paused }) => !paused)
        .map(({ lag }) => lag);
      return {
        pawl_lag_events: lags.reduce((sum, lag) => sum + lag, 0),
        pawl_max_lag_events: lags.reduce((most, lag) => Math.max(most, lag), 0),
      };
    },
  );
}
