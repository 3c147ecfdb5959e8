import { lacksGrant, LEVELS, type Target } from '#access/domain/level';
import { type Queryable, replanned, statement } from '#database/statement';
import type { Trouble } from '#plugin/outcome';
import { FRESH_START, wakeDrives } from './wake.js';

const UNMET = `from pawl.automations a join pawl.uses u on u.automation_id = a.id
  join pawl.resources r on (r.collection, r.name) = (u.collection, u.name)
  where pawl.rank_of(a.subject, r.id, r.owner) < u.rank`;

const MISSING_RIGHTS = statement<Target & { automation: string; subject: string; rank: number }>(
  'missing-rights',
  `select automation, unmet.* from unnest($1::uuid[]) automation,
     lateral (select a.subject, u.collection, u.name, u.rank ${UNMET} and a.id = automation limit 1) unmet`,
);

/** For each automation, why its execution subject may no longer run it, if that is so. Checked at each turn on a slot. */
export async function missingRights(on: Queryable, automations: string[]): Promise<(Trouble | undefined)[]> {
  const found = await on.query(MISSING_RIGHTS, [automations]);
  return automations.map((id) => {
    const missing = found.find(({ automation }) => automation === id);
    if (!missing) return undefined;
    const message = `The execution subject ${lacksGrant(missing.subject, LEVELS[missing.rank - 1]!, missing)}`;
    return { phase: 'blocked', code: 'access_revoked', message };
  });
}

const RECHECK = replanned<{ id: string }>(
  `update pawl.drives d set ${FRESH_START}, revision = revision + 1
   where automation_id in (
       select a.id from pawl.automations a join pawl.uses u on u.automation_id = a.id
       where a.subject = $1 and u.collection = $2 and u.name = $3)
     and (starts_with(last_error, '{"code":"access_revoked"') or exists (select ${UNMET} and a.id = d.automation_id))
   returning id`,
);

/**
 * After a change of a principal's grant, fences the drives that have lost a right, so that they write no more,
 * and wakes those and the ones that may have got it back.
 */
export async function recheckSubject(
  transaction: Queryable,
  principal: string,
  { collection, name }: Target,
) {
  const drives = await transaction.query(RECHECK, [principal, collection, name]);
  const ids = drives.map(({ id }) => id);
  await wakeDrives(transaction, ids);
  return ids;
}
