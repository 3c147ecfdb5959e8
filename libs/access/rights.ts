import type { Level } from '#client/answers';
import { Problem } from '#client/problem';
import { type Queryable, statement } from '#database/statement';
import { lacksGrant, notFound, rankOf, type Target } from './domain/level.js';

export interface Standing {
  id: string;
  owner: string;
  /** The principal's rank on it. */
  rank: number;
}

const STANDING = statement<Standing>(
  'standing',
  'select id, owner, pawl.rank_of($1, id, owner) as rank from pawl.holdings where collection = $2 and name = $3',
);

/** Undefined if the target does not exist. Rights are never cached, so a revocation holds from its commit. */
export async function standingOf(
  on: Queryable,
  principal: string,
  { collection, name }: Target,
): Promise<Standing | undefined> {
  return name.includes('\0') ? undefined : (await on.query(STANDING, [principal, collection, name]))[0];
}

export async function requireLevel(
  on: Queryable,
  principal: string,
  level: Level,
  target: Target,
): Promise<Standing> {
  const standing = await standingOf(on, principal, target);
  assertRank(standing?.rank, principal, level, target);
  return standing!;
}

/** Throws 404 for what the principal may not read, and 403 for what it may read but not do. */
export function assertRank(rank: number | undefined, principal: string, level: Level, target: Target): void {
  if (!rank) throw notFound(target.collection, target.name);
  if (rank < rankOf(level)) throw new Problem(403, 'forbidden', lacksGrant(principal, level, target));
}

const READABLE = statement<{ id: string; name: string }>(
  'readable',
  `select id, name from pawl.holdings where collection = $2 and name > $3 and pawl.rank_of($1, id, owner) > 0 order by name limit $4`,
);

/** In order of name, after a name. */
export function readable(on: Queryable, principal: string, collection: string, after: string, limit: number) {
  return on.query(READABLE, [principal, collection, after, limit]);
}

export async function readableNames(...query: Parameters<typeof readable>): Promise<string[]> {
  return (await readable(...query)).map(({ name }) => name);
}
