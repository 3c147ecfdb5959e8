import { fromMs, indexed, type Queryable, replanned, statement, toMs, UNSYNCED } from '#database/statement';

/*
 * A slot is claimable once `coalesce(held_until, due_at)` has passed: when it is due and free, or when its
 * holder stopped renewing. A claim clears `due_at`, so a wake-up that arrives meanwhile outlives the release.
 * Statements that change several slots lock them in id order, which rules out deadlocks between them.
 */

export interface Claim {
  id: string;
  epoch: number;
  /** The database's clock at the claim. */
  now: number;
}

const CLAIM = indexed<Claim>(
  `update pawl.slots
   set epoch = epoch + 1, due_at = null, held_until = now() + $3 * interval '1 ms'
   where id = any(array(
     select id from pawl.slots where role = $1 and coalesce(held_until, due_at) <= now()
     order by coalesce(held_until, due_at) limit $2 for update skip locked))
   returning id, epoch, ${toMs('clock_timestamp()')} as now`,
);

export function claimSlots(
  database: Queryable,
  role: string,
  count: number,
  leaseMs: number,
): Promise<Claim[]> {
  return database.query(CLAIM, [role, count, leaseMs]);
}

const RENEW = replanned<{ id: string }>(
  `update pawl.slots set held_until = now() + $3 * interval '1 ms'
   where id = any(array(
     select id from pawl.slots join unnest($1::uuid[], $2::bigint[]) held (id, epoch) using (id, epoch)
     where held_until is not null order by id for update of slots))
   returning id`,
);

/** Answers with the slots that are still held. */
export async function renewSlots(
  database: Queryable,
  claims: Claim[],
  leaseMs: number,
): Promise<Set<string>> {
  const values = [claims.map(({ id }) => id), claims.map(({ epoch }) => epoch), leaseMs];
  return new Set((await database.query(RENEW, values)).map(({ id }) => id));
}

const RELEASE = indexed<{ n: number; dueInMs: number | null }>(
  `update pawl.slots s set held_until = null,
     due_at = case when due_at is null and wanted is null then null else greatest(now(), least(due_at, ${fromMs('wanted')})) end
   from unnest($1::uuid[], $2::bigint[], $3::float8[]) with ordinality given (id, epoch, wanted, n), ${UNSYNCED}
   where s.id = any(array(select id from pawl.slots where id = any($1) order by id for update))
     and (s.id, s.epoch) = (given.id, given.epoch)
   returning n, ${toMs('due_at - now()')} as "dueInMs"`,
);

export type Release = Pick<Claim, 'id' | 'epoch'> & { dueAt: number | null };

/** A slot that is due again joins the back of the queue. Answers, for each, with the time until it is due. */
export async function releaseSlots(database: Queryable, releases: Release[]): Promise<(number | null)[]> {
  const values = [
    releases.map(({ id }) => id),
    releases.map(({ epoch }) => epoch),
    releases.map(({ dueAt }) => dueAt),
  ];
  const released = new Map((await database.query(RELEASE, values)).map(({ n, dueInMs }) => [n, dueInMs]));
  return releases.map((_, index) => released.get(index + 1) ?? null);
}

const EPOCHS = indexed<Pick<Claim, 'id' | 'epoch'>>('select id, epoch from pawl.slots where id = any($1)');

/** For each claim, whether its slot has not been claimed since. */
export async function areCurrent(
  database: Queryable,
  claims: Pick<Claim, 'id' | 'epoch'>[],
): Promise<boolean[]> {
  const slots = await database.query(EPOCHS, [claims.map(({ id }) => id)]);
  const epochs = new Map(slots.map(({ id, epoch }) => [id, epoch]));
  return claims.map(({ id, epoch }) => epochs.get(id) === epoch);
}

export async function deleteSlot(database: Queryable, id: string): Promise<void> {
  await database.query(replanned('delete from pawl.slots where id = $1'), [id]);
}

/** SQL that makes due the slots whose ids a query selects, and returns those that are free. */
export function wakeSlotsSql(ids: string): string {
  return `with woken as (
      update pawl.slots set due_at = now()
      where id = any(array(
        select id from pawl.slots where id in (${ids}) and (due_at is null or due_at > now())
        order by id for update))
      returning id, held_until)
    select id from woken where held_until is null`;
}

const NEXT_READY = statement<{ role: string; inMs: number }>(
  'next-ready-slot',
  `select role, ${toMs('ready_at - clock_timestamp()')} as "inMs"
   from unnest($1::text[]) roles (role), lateral (
     select coalesce(held_until, due_at) as ready_at from pawl.slots
     where slots.role = roles.role and coalesce(held_until, due_at) is not null order by 1 limit 1) next`,
);

/** For each role, the time until its next slot is claimable; negative if one is already. */
export function nextReady(database: Queryable, roles: readonly string[]) {
  return database.query(NEXT_READY, [roles]);
}
