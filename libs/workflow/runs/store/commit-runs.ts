import type { RunStatus } from '#client/run-answers';
import { indexed, Parameters, type Queryable, tableOf } from '#database/statement';
import { type AuthoredWrite, recordWrites } from '#models/store/write-records';
import { type Release, releaseLocksSql } from '../../guards/locks.js';
import { isFinished, RUNS_ROLE } from '../domain/run.js';
import { isAmong } from './sql.js';

/** What one run adds to its log, with all that must be stored together with that. */
export interface RunCommit {
  id: string;
  /** The last event that the committer knows of. */
  seq: number;
  /** Of the worker's claim. Null for a person's command, which also makes the run's slot due. */
  epoch: number | null;
  events: string[];
  status: RunStatus;
  /** The `seq` of the event that finished the run, if that is among these. */
  ending: number | null;
  /** The run that waits for this one, if the status has changed. */
  tells: string | null;
  /** Whether the slot has done its work. */
  closes: boolean;
  writes: AuthoredWrite[];
  releases: Release[];
}

/**
 * Commits many runs in one statement. A run's part counts only if no one else has added to its log, and its slot has
 * not been claimed again. Answers, for each, whether it did.
 */
export async function commitRuns(on: Queryable, offered: RunCommit[]): Promise<boolean[]> {
  // Writes and releases go by the run's id, so those of a turn that lost its lease must not ride with its successor's.
  const commits = [...new Map(offered.map((commit) => [commit.id, commit])).values()];
  const p = new Parameters();
  const given = tableOf(p, 'g', commits, {
    id: ['uuid', ({ id }) => id],
    seq: ['int', ({ seq }) => seq],
    epoch: ['bigint', ({ epoch }) => epoch],
    count: ['int', ({ events }) => events.length],
    events: ['text', ({ events }) => events.join('\n')],
    status: ['text', ({ status }) => status],
    finished: ['boolean', ({ status }) => isFinished(status)],
    ending: ['int', ({ ending }) => ending],
    tells: ['uuid', ({ tells }) => tells],
    closes: ['boolean', ({ closes }) => closes],
  });
  const parts = [
    `gate as (
       update pawl.runs r set seq = r.seq + g.count, status = g.status, bytes = bytes + octet_length(g.events),
         finished_at = case when g.finished then coalesce(finished_at, now()) end
       from ${given}, lateral (select ctid from pawl.runs where id = g.id offset 0) found
       where r.ctid = found.ctid and r.seq = g.seq
         and (g.epoch is null or g.epoch = (select epoch from pawl.slots where id = g.id))
       returning g.*)`,
    'logged as (insert into pawl.run_events select id, seq + count, events from gate where count > 0)',
  ];
  const some = (has: (commit: RunCommit) => unknown) => commits.some(has);
  if (some(({ ending }) => ending)) {
    parts.push(
      'ended as (insert into pawl.run_endings (run_id, seq) select id, ending from gate where ending is not null)',
    );
  }
  if (some(({ closes, tells }) => closes || tells)) parts.push(...SLOT_CHANGES);
  if (some(({ epoch }) => epoch === null)) parts.push(MAKE_DUE);
  const writes = commits.flatMap((commit) => commit.writes);
  if (writes.length > 0) parts.push(...recordWrites(writes, p, isAmong('w.run', 'gate')));
  const releases = commits.flatMap((commit) => commit.releases);
  if (releases.length > 0)
    parts.push(`released as (${releaseLocksSql(releases, p, isAmong('run', 'gate'))})`);
  const passed = await on.query(
    indexed<{ n: number }>(`with ${parts.join(',\n')} select n from gate`),
    p.values,
  );
  const done = new Set(passed.map(({ n }) => commits[n - 1]));
  return offered.map((commit) => done.has(commit));
}

const SLOT_CHANGES = [
  `slots as materialized (
     select id, id in (select id from gate where closes) as closes from pawl.slots
     where id = any(array(select id from gate where closes union all select tells from gate where tells is not null))
     order by id for update)`,
  'closed as (delete from pawl.slots where id = any(array(select id from slots where closes)))',
  'told as (update pawl.slots set due_at = now() where id = any(array(select id from slots where not closes)))',
];

/** A resumed run gets a new slot. Its epoch starts from the clock, and so outranks every claim of the old one. */
const MAKE_DUE = `due as (
  insert into pawl.slots (id, role, epoch, due_at)
  select id, '${RUNS_ROLE}', extract(epoch from now()) * 1000, now() from gate where epoch is null
  on conflict (id) do update set due_at = now())`;
