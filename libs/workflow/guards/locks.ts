import { Parameters, type Queryable, replanned, statement, tableOf, UNSYNCED } from '#database/statement';

/** The iteration of a lock that a whole step holds. */
export const WHOLE_STEP = -1;

export interface Lock {
  key: string;
  run: string;
  step: string;
  iteration: number;
}

/** Without `iteration` it covers the whole step, and without `step` the whole run. */
export type Release = Pick<Lock, 'run'> & Partial<Pick<Lock, 'step' | 'iteration'>>;

export interface Taken {
  isMine: boolean;
  /** The run that holds it. */
  holder: string;
  /** No one has held it in the last minutes, so nothing was done under it since its guard was evaluated. */
  isNew: boolean;
}

/** Takes each lock that is free. A lock is released by the commit that settles its step, and outlives any crash until then. */
export async function takeLocks(on: Queryable, locks: Lock[]): Promise<Taken[]> {
  const parameters = new Parameters();
  const given = tableOf(parameters, 'g', locks, {
    key: ['text', ({ key }) => key],
    run: ['uuid', ({ run }) => run],
    step: ['text', ({ step }) => step],
    iteration: ['int', ({ iteration }) => iteration],
  });
  const pick = (column: string) =>
    `${column} = case when l.run_id is null then excluded.${column} else l.${column} end`;
  const sql = `
    insert into pawl.guard_locks as l select distinct on (key) key, run, step, iteration from ${given}, ${UNSYNCED} order by key, n
    on conflict (key) do update set ${['run_id', 'step', 'iteration', 'changed_at'].map(pick).join(', ')}
    returning key, run_id as run, iteration, xmax = 0 as "isNew"`;
  const held = new Map(
    (await on.query(statement<Lock & { isNew: boolean }>('take-guard-locks', sql), parameters.values)).map(
      (row) => [row.key, row],
    ),
  );
  return locks.map(({ key, run, iteration }) => {
    const { run: holder, iteration: its, isNew } = held.get(key)!;
    return { isMine: holder === run && its === iteration, holder, isNew };
  });
}

/** For a run that was deleted before it could let go. */
export async function releaseAllLocks(on: Queryable, run: string): Promise<void> {
  const parameters = new Parameters();
  await on.query(replanned(releaseLocksSql([{ run }], parameters, 'true')), parameters.values);
}

/** `condition` may test `run`. A released lock keeps its row for a while, which is what `isNew` goes by. */
export function releaseLocksSql(releases: Release[], parameters: Parameters, condition: string): string {
  const given = tableOf(parameters, 'g', releases, {
    run: ['uuid', ({ run }) => run],
    step: ['text', ({ step }) => step ?? null],
    iteration: ['int', ({ iteration }) => iteration ?? null],
  });
  return `update pawl.guard_locks set run_id = null, changed_at = now() where key = any(array(
    select key from pawl.guard_locks where key = any(array(
      select held.key from ${given}, lateral (
        select key from pawl.guard_locks l where l.run_id = g.run and l.step = g.step and l.iteration = g.iteration
        union all
        select key from pawl.guard_locks l
        where g.iteration is null and l.run_id = g.run and l.step = coalesce(g.step, l.step)) held
      where ${condition}))
    order by key for update))`;
}
