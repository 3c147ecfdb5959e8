import type { Principal } from '#access/entities';
import type { Bus } from '#bus/bus';
import { subjects } from '#bus/subjects';
import type { Health, HealthIssue } from '#client/answers';
import { type Queryable, replanned } from '#database/statement';
import { type DriveFacts, issuesOf, type StuckCommand, WATCHED_SERVICES } from './domain/issues.js';

const MOST_ISSUES = 1000;
const PING_MS = 2000;
/** Longer than a lease takes to run out, so that an ordinary takeover raises nothing. */
const TOO_LONG = `interval '10 seconds'`;

const secondsSince = (instant: string) => `floor(extract(epoch from now() - ${instant}))::int`;

const ailingDrives = (scope: string, limit: number | 'all') =>
  replanned<DriveFacts>(
    `select a.name as automation, d.name as drive, case when d.paused then 'paused' else d.phase end as phase,
       d.last_error::json as "lastError", d.dead, d.uncertain,
       case when ready_at < now() - ${TOO_LONG} then ${secondsSince('ready_at')} end as "overdueSeconds"
     from pawl.drives d join pawl.automations a on a.id = d.automation_id
       left join lateral (select coalesce(held_until, due_at) as ready_at from pawl.slots where id = d.id) s on true
     where (d.phase <> 'active' or d.dead > 0 or d.uncertain > 0 or ready_at < now() - ${TOO_LONG}) and ${scope}
     order by d.phase <> 'blocked', d.phase = 'active', a.name limit ${limit}`,
  );

const stuckCommands = (scope: string) =>
  replanned<StuckCommand>(
    `select distinct on (c.automation) c.automation, c.request_id as "requestId", ${secondsSince('c.created_at')} as seconds
     from pawl.commands c left join pawl.automations a on a.name = c.automation
     where c.state = 'pending' and c.created_at < now() - ${TOO_LONG} and ${scope}
     order by c.automation, c.created_at limit ${MOST_ISSUES}`,
  );

export async function automationIssues(on: Queryable, ids: string[]): Promise<HealthIssue[]> {
  return issuesOf(
    ...(await Promise.all([
      on.query(ailingDrives('d.automation_id = any($1) and a.id = any($1)', 'all'), [ids]),
      on.query(stuckCommands('a.id = any($1)'), [ids]),
    ])),
  );
}

/** Over all that the principal may read. */
export async function healthOf(on: Queryable, bus: Bus, { name }: Principal): Promise<Health> {
  const readable = 'pawl.rank_of($1, a.id, a.owner) > 0';
  const silent = (service: string) =>
    bus.ask(subjects.ping(service), {}, PING_MS).then(
      () => [],
      () => [service],
    );
  const [drives, stuck, down] = await Promise.all([
    on.query(ailingDrives(readable, MOST_ISSUES), [name]),
    on.query(stuckCommands(`(c.principal = $1 or ${readable})`), [name]),
    Promise.all(WATCHED_SERVICES.map(silent)),
  ]);
  const issues = issuesOf(drives, stuck, down.flat()).slice(0, MOST_ISSUES);
  return { healthy: issues.length === 0, issues };
}
