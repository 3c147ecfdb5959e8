import { randomUUID } from 'node:crypto';
import { type EntityManager, EntitySchema, In } from 'typeorm';
import { notFound, nounOf } from '#access/domain/level';
import { assertRank } from '#access/rights';
import { queryByToken, TOKEN } from '#access/tokens';
import type { Collection, Level, StoredDocument } from '#client/answers';
import { Problem } from '#client/problem';
import type { Transaction } from '#database/database';
import { type Queryable, statement } from '#database/statement';
import { parseJson, stringifyJson } from '#expression/json';
import { isName } from '../domain/schema.js';

export type ResourceCollection = Exclude<Collection, 'automations'>;

/** A stored document that others can name. */
export interface Resource {
  collection: ResourceCollection;
  name: string;
  id: string;
  /** Rises with each change, so that what was built from the document can be kept until then. */
  revision: number;
  owner: string;
  /** JSON text, with secrets masked. */
  document: string;
  /** The whole document, encrypted, if it holds secrets. */
  sealed: string | null;
}

export const resourceEntity = new EntitySchema<Resource>({
  name: 'resources',
  columns: {
    collection: { type: 'text', primary: true },
    name: { type: 'text', primary: true },
    id: { type: 'uuid' },
    revision: { type: 'integer' },
    owner: { type: 'text' },
    document: { type: 'text' },
    sealed: { type: 'text', nullable: true },
  },
});

export function documentOf<Document = StoredDocument>(resource: Resource): Document {
  return parseJson(resource.document) as Document;
}

const FIND = statement<Resource>(
  'find-resource',
  'select * from pawl.resources where collection = $1 and name = $2',
);

export async function findResource(on: Queryable, collection: ResourceCollection, name: string) {
  return isName(name) ? (await on.query(FIND, [collection, name]))[0] : undefined;
}

const FOR_TOKEN = statement<Resource & { principal: string; rank: number }>(
  'resource-for-token',
  `select r.*, principal, case when id is null then 0 else pawl.rank_of(principal, id, owner) end as rank
   from ${TOKEN} left join pawl.resources r on collection = $2 and name = $3`,
);

/** Authenticates, checks the level and finds the resource in one round trip. */
export async function resourceForToken(
  on: Queryable,
  authorization: string | undefined,
  level: Level,
  target: { collection: ResourceCollection; name: string },
): Promise<Resource> {
  const name = isName(target.name) ? target.name : null;
  const found = await queryByToken(on, authorization, FOR_TOKEN, target.collection, name);
  assertRank(found.rank, found.principal, level, target);
  return found;
}

export function resourcesByName(entities: EntityManager, collection: ResourceCollection, names: string[]) {
  return entities.find(resourceEntity, { where: { collection, name: In(names) }, order: { name: 'ASC' } });
}

const SAVE = statement<Resource>(
  'save-resource',
  `insert into pawl.resources as r (collection, name, id, revision, owner, document, sealed)
   values ($1, $2, $3, 1, $4, $5, $6)
   on conflict (collection, name) do update
     set revision = r.revision + 1, document = excluded.document, sealed = excluded.sealed
     where pawl.rank_of($4, r.id, r.owner) >= 2
   returning *`,
);

export async function saveResource(
  transaction: Transaction,
  resource: { collection: ResourceCollection; owner: string; document: StoredDocument; sealed?: string },
): Promise<Resource> {
  const { collection, owner, document, sealed = null } = resource;
  const values = [collection, document.name, randomUUID(), owner, stringifyJson(document), sealed];
  // The statement checks the right to write again, since another principal may have just taken the name.
  const [saved] = await transaction.query(SAVE, values);
  if (!saved) throw notFound(collection, document.name);
  return saved;
}

/** Holds off new users of the resource, and other changes, until the transaction ends. */
export async function lockResource({ entities }: Transaction, collection: ResourceCollection, name: string) {
  if (!isName(name)) return null;
  return entities.findOne(resourceEntity, {
    where: { collection, name },
    lock: { mode: 'pessimistic_write' },
  });
}

const USERS = statement<{ name: string; isVisible: boolean }>(
  'resource-users',
  `select name, pawl.rank_of($3, id, owner) > 0 as "isVisible" from pawl.holdings where id = any(array(
     select automation_id from pawl.uses where collection = $1 and name = $2
     union all select user_id from pawl.resource_uses where collection = $1 and name = $2))
     and (collection, name) <> ($1, $2) order by name limit 10`,
);

/** The first few documents that name the resource, in words fit for the principal; empty if there are none. */
export async function usersOf(
  on: Queryable,
  collection: ResourceCollection,
  name: string,
  principal: string,
) {
  const users = await on.query(USERS, [collection, name, principal]);
  return [
    ...new Set(users.map((user) => (user.isVisible ? user.name : 'documents that you cannot see'))),
  ].join(', ');
}

/** Call it with the resource locked. */
export async function deleteResource(
  transaction: Transaction,
  collection: ResourceCollection,
  name: string,
  principal: string,
) {
  const users = await usersOf(transaction, collection, name, principal);
  if (users) {
    throw new Problem(
      409,
      'in_use',
      `The ${nounOf(collection)} "${name}" is used by ${users}. Delete or change those first.`,
    );
  }
  await transaction.entities.delete(resourceEntity, { collection, name });
}
