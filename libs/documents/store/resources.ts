import { randomUUID } from 'node:crypto';
import { type EntityManager, EntitySchema, MoreThan } from 'typeorm';
import type { Collection, StoredDocument } from '#client/answers';
import { Problem } from '#client/problem';
import type { Transaction } from '#database/database';
import { statement } from '#database/statement';
import { parseJson, stringifyJson } from '#expression/json';
import { isName } from '../domain/schema.js';
import { quote } from '../domain/wording.js';

export type ResourceCollection = Exclude<Collection, 'automations'>;

/** A stored document that automations can name. */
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

export function notFound(collection: string, name: string): Problem {
  return new Problem(404, 'not_found', `There is no ${collection.slice(0, -1)} named ${quote(name)}.`);
}

export function documentOf<Document = StoredDocument>(resource: Resource): Document {
  return parseJson(resource.document) as Document;
}

const FIND = statement<Resource>(
  'find-resource',
  'select * from pawl.resources where collection = $1 and name = $2',
);

export async function findResource(
  on: Pick<Transaction, 'query'>,
  collection: ResourceCollection,
  name: string,
) {
  return isName(name) ? (await on.query(FIND, [collection, name]))[0] : undefined;
}

export function listResources(
  entities: EntityManager,
  collection: ResourceCollection,
  after: string,
  take: number,
) {
  return entities.find(resourceEntity, {
    where: { collection, name: MoreThan(after) },
    order: { name: 'ASC' },
    take,
  });
}

const SAVE = statement<Resource>(
  'save-resource',
  `insert into pawl.resources as r (collection, name, id, revision, owner, document, sealed)
   values ($1, $2, $3, 1, $4, $5, $6)
   on conflict (collection, name) do update
     set revision = r.revision + 1, document = excluded.document, sealed = excluded.sealed
   returning *`,
);

export async function saveResource(
  transaction: Transaction,
  resource: { collection: ResourceCollection; owner: string; document: StoredDocument; sealed?: string },
): Promise<Resource> {
  const { collection, owner, document, sealed = null } = resource;
  const values = [collection, document.name, randomUUID(), owner, stringifyJson(document), sealed];
  return (await transaction.query(SAVE, values))[0]!;
}

/** Holds off new users of the resource, and other changes, until the transaction ends. */
export async function lockResource({ entities }: Transaction, collection: ResourceCollection, name: string) {
  if (!isName(name)) return null;
  return entities.findOne(resourceEntity, {
    where: { collection, name },
    lock: { mode: 'pessimistic_write' },
  });
}

const USERS = statement<{ name: string }>(
  'resource-users',
  `select a.name from pawl.uses u join pawl.automations a on a.id = u.automation_id
   where u.collection = $1 and u.name = $2 order by a.name limit 10`,
);

/** The names of the first few automations that name the resource. */
export async function usersOf(on: Pick<Transaction, 'query'>, collection: ResourceCollection, name: string) {
  return (await on.query(USERS, [collection, name])).map((user) => user.name);
}

export async function deleteResource(transaction: Transaction, collection: ResourceCollection, name: string) {
  if (!(await lockResource(transaction, collection, name))) throw notFound(collection, name);
  const users = await usersOf(transaction, collection, name);
  if (users.length > 0) {
    const detail = `The ${collection.slice(0, -1)} "${name}" is used by ${users.join(', ')}. Delete or change those first.`;
    throw new Problem(409, 'in_use', detail);
  }
  await transaction.entities.delete(resourceEntity, { collection, name });
}
