import { LRUCache } from 'lru-cache';
import { lacksGrant, LEVELS, notFound, type Target } from '#access/domain/level';
import { Problem } from '#client/problem';
import { shared } from '#database/batcher';
import { type Queryable, statement } from '#database/statement';
import { parseJson } from '#expression/json';
import { isName } from './domain/schema.js';

export interface Callable<Compiled> {
  id: string;
  revision: number;
  compiled: Compiled;
}

type Row = {
  id: string;
  revision: number;
  rank: number;
  document: string | null;
  lack: (Target & { rank: number }) | null;
};

const FIND = statement<Row>(
  'find-callable',
  `select id, revision, pawl.rank_of($1, id, owner) as rank,
     case when (id, revision) is distinct from ($4::uuid, $5::int) then document end as document,
     case when not (select operator from pawl.principals where name = $1) then (
       with recursive needs as (
         select id, owner, collection, name, 2 as rank
         union
         select r.id, r.owner, r.collection, r.name, u.rank from needs
           join pawl.resource_uses u on u.user_id = needs.id and needs.rank > 1
           join pawl.resources r on (r.collection, r.name) = (u.collection, u.name))
       select json_build_object('collection', collection, 'name', name, 'rank', rank) from needs
       where pawl.rank_of($1, id, owner) < rank limit 1) end as lack
   from pawl.resources where collection = $2 and name = $3`,
);

/** Finds workflows or models as they are now, for a principal who must be free to use all that they name. */
export class Callables<Compiled> {
  readonly #known = new LRUCache<string, Callable<Compiled>>({ max: 1000 });
  readonly #lookUp = shared((principal: string, name: string) => this.#find(principal, name));

  constructor(
    private readonly database: Queryable,
    private readonly collection: 'workflows' | 'models',
    private readonly compile: (document: never) => Compiled,
  ) {}

  /** Throws a `Problem` if there is none that the principal may call. */
  async find(principal: string, name: string): Promise<Callable<Compiled>> {
    const found = isName(name) ? await this.#lookUp(principal, name) : notFound(this.collection, name);
    if (found instanceof Problem) throw found;
    return found;
  }

  async #find(principal: string, name: string): Promise<Callable<Compiled> | Problem> {
    const known = this.#known.get(name);
    const [row] = await this.database.query(FIND, [
      principal,
      this.collection,
      name,
      known?.id,
      known?.revision,
    ]);
    if (!row?.rank) return notFound(this.collection, name);
    const { id, revision, document, lack } = row;
    if (lack) return new Problem(403, 'forbidden', lacksGrant(principal, LEVELS[lack.rank - 1]!, lack));
    if (document === null) return known!;
    try {
      const found = { id, revision, compiled: this.compile(parseJson(document) as never) };
      this.#known.set(name, found);
      return found;
    } catch (error) {
      if (error instanceof Problem) return error;
      throw error;
    }
  }
}
