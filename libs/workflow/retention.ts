import { type Expiry, retention } from '#database/expiry';
import { LIMITS } from '#documents/domain/limits';

/** The slowest cursor among the drives that read finished runs. */
const READ_UP_TO = `(select min((cursor->>'ending')::bigint) from pawl.drives where cursor ? 'ending')`;

/**
 * A finished run goes once its last ending is old and has been read, and a nested one after its parent, whose resume may
 * need it. A latest version is never replaced, so it stays.
 */
export function expiredOfWorkflows(): Expiry {
  const oldest = `now() - ${retention(LIMITS.retentionMs)}`;
  return {
    runs: `finished_at < ${oldest} and id in (select run_id from pawl.run_endings where ended_at < ${oldest})
      and not exists (select from pawl.slots where id = t.id) and not exists (select from pawl.runs where id = t.parent_id)
      and not exists (select from pawl.run_endings
        where run_id = t.id and ${READ_UP_TO} < coalesce(position, 9223372036854775807))`,
    records: `replaced_at < ${oldest}`,
    guard_locks: `changed_at < now() - interval '10 minutes' and not exists (select from pawl.slots where id = t.run_id)`,
  };
}
