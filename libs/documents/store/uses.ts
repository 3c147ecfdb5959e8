import { rankOf } from '#access/domain/level';
import { type Queryable, replanned, statement } from '#database/statement';
import type { Use } from '../domain/use.js';

type Uses = readonly Pick<Use, 'collection' | 'name' | 'level'>[];

const HOLD = statement<object>(
  'hold-resource',
  'select from pawl.resources where collection = $1 and name = $2 for key share',
);

/** Keeps the resources from being deleted or pruned until the transaction ends. */
export async function holdResources(on: Queryable, uses: Uses): Promise<void> {
  for (const { collection, name } of uses) await on.query(HOLD, [collection, name]);
}

const USER_COLUMNS = { uses: 'automation_id', resource_uses: 'user_id' };

/** Replaces what an automation, or a resource, is known to name. */
export async function saveUses(on: Queryable, table: keyof typeof USER_COLUMNS, user: string, uses: Uses) {
  await on.query(replanned(`delete from pawl.${table} where ${USER_COLUMNS[table]} = $1`), [user]);
  const add = `insert into pawl.${table} select $1::uuid, collection, name, max(rank)
    from unnest($2::text[], $3::text[], $4::int[]) use (collection, name, rank) group by collection, name`;
  await on.query(replanned(add), [
    user,
    uses.map(({ collection }) => collection),
    uses.map(({ name }) => name),
    uses.map(({ level }) => rankOf(level)),
  ]);
}
