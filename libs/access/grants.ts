import type { Grant, GrantList, Level } from '#client/answers';
import type { Database } from '#database/database';
import type { Queryable } from '#database/statement';
import { LEVELS, rankOf, type Target } from './domain/level.js';
import { grantEntity, type Principal } from './entities.js';
import { requirePrincipal } from './principals.js';
import { requireLevel } from './rights.js';
import { Problem } from '#client/problem';

/** Runs in the transaction that changes a grant, and answers with the drives that it fenced. */
export type GrantChanged = (transaction: Queryable, principal: string, target: Target) => Promise<string[]>;

/** Who may do what with a resource. Seeing and changing that takes `admin` on it. */
export class Grants {
  constructor(
    private readonly database: Database,
    private readonly onChange: GrantChanged,
    private readonly announceFenced: (drives: string[]) => void,
  ) {}

  async list(caller: Principal, target: Target): Promise<GrantList> {
    const { id, owner } = await requireLevel(this.database, caller.name, 'admin', target);
    const grants = await this.database.entities.find(grantEntity, {
      where: { resourceId: id },
      order: { principal: 'ASC' },
    });
    return {
      owner,
      items: grants.map(({ principal, rank }) => ({ principal, level: LEVELS[rank - 1]! })),
      next: null,
    };
  }

  /** Sets the principal's level, or with null takes its grant away. */
  async set(caller: Principal, target: Target, principal: string, level: Level | null): Promise<Grant> {
    const fenced = await this.database.transaction(async (transaction) => {
      const { id: resourceId, owner } = await requireLevel(transaction, caller.name, 'admin', target);
      const { operator } = await requirePrincipal(transaction, principal);
      if (level !== 'admin' && (operator || principal === owner)) {
        const standing = operator ? 'is an operator' : 'owns it';
        throw new Problem(
          409,
          'inherent_access',
          `"${principal}" ${standing}, and so keeps admin access whatever is granted.`,
        );
      }
      const key = { resourceId, principal };
      if (level === null) await transaction.entities.delete(grantEntity, key);
      else
        await transaction.entities.upsert(grantEntity, { ...key, rank: rankOf(level) }, [
          'resourceId',
          'principal',
        ]);
      return this.onChange(transaction, principal, target);
    });
    if (fenced.length > 0) this.announceFenced(fenced);
    return { principal, level };
  }
}
