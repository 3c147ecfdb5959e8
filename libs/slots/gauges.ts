import { type Queryable, replanned } from '#database/statement';
import { gauges } from '#telemetry/metrics';

const READ = replanned<{ role: string; due: number; held: number; wait: number }>(
  `select role, due, wait, (select count(*) from pawl.slots s where s.role = r.role and coalesce(held_until, due_at) > now()
       and held_until is not null) as held
   from unnest($1::text[]) r (role), lateral (
     select count(*) as due, coalesce(extract(epoch from now() - min(coalesce(held_until, due_at))), 0)::float8 as wait
     from pawl.slots s where s.role = r.role and coalesce(held_until, due_at) <= now()) waiting`,
);

export function exportSlotGauges(database: Queryable, roles: readonly string[]): void {
  gauges(
    {
      pawl_slots_due: { help: 'Slots that are due and wait for a worker.', label: 'role' },
      pawl_slots_held: { help: 'Slots that a worker holds.', label: 'role' },
      pawl_slot_wait_seconds: {
        help: 'How long the slot that has been due longest has waited.',
        label: 'role',
      },
    },
    async () => {
      const rows = await database.query(READ, [roles]);
      const by = (column: 'due' | 'held' | 'wait') =>
        Object.fromEntries(rows.map((row) => [row.role, row[column]]));
      return { pawl_slots_due: by('due'), pawl_slots_held: by('held'), pawl_slot_wait_seconds: by('wait') };
    },
  );
}
