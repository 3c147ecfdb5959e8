import type { Collection, Level } from '#client/answers';
import { Problem } from '#client/problem';

/** Each level includes those before it. Its rank, as stored, is its place from 1; 0 is no access. */
export const LEVELS: readonly Level[] = ['read', 'write', 'admin'];

export const rankOf = (level: Level) => LEVELS.indexOf(level) + 1;

/** What a grant can be given on. */
export interface Target {
  collection: Collection;
  name: string;
}

export const nounOf = (collection: string) => collection.slice(0, -1);

/** The same answer for what does not exist and for what the caller may not read. */
export function notFound(collection: string, name: string): Problem {
  return new Problem(
    404,
    'not_found',
    `There is no ${nounOf(collection)} named ${JSON.stringify(name.slice(0, 100))}.`,
  );
}

export function lacksGrant(principal: string, level: Level, { collection, name }: Target): string {
  const noun = nounOf(collection);
  return `"${principal}" needs ${level} access to the ${noun} "${name}". An admin of it can run: pawl grant add ${noun} ${name} ${principal} ${level}`;
}
