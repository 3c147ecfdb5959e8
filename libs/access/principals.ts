import { IsNull, MoreThan } from 'typeorm';
import type { IssuedToken, PrincipalEntry, RevokeAnswer, TokenEntry } from '#client/answers';
import { Problem } from '#client/problem';
import type { Database } from '#database/database';
import { type Queryable, statement } from '#database/statement';
import { notFound } from './domain/level.js';
import { type Principal, principalEntity, tokenEntity } from './entities.js';
import { issueToken } from './tokens.js';

const FIND = statement<Principal>(
  'principal-by-name',
  'select name, operator from pawl.principals where name = $1',
);
const CREATE = statement<object>(
  'create-principal',
  'insert into pawl.principals values ($1, $2) on conflict do nothing returning name',
);
const OPERATOR_TOKENS = statement<object>(
  'operator-tokens',
  'select from pawl.tokens t join pawl.principals p on p.name = t.principal where p.operator and t.revoked_at is null limit 1',
);

export async function requirePrincipal(on: Queryable, name: string): Promise<Principal> {
  const [principal] = name.includes('\0') ? [] : await on.query(FIND, [name]);
  if (!principal) throw notFound('principals', name);
  return principal;
}

/** Operators manage all principals. Any other principal sees only itself, and manages its own tokens. */
export class Principals {
  constructor(private readonly database: Database) {}

  create(caller: Principal, { name, operator }: Principal): Promise<IssuedToken> {
    if (!caller.operator) throw new Problem(403, 'forbidden', 'Only an operator may create a principal.');
    return this.database.transaction(async (transaction) => {
      if ((await transaction.query(CREATE, [name, operator])).length > 0)
        return issueToken(transaction.entities, name);
      throw new Problem(
        409,
        'already_exists',
        `The principal "${name}" exists. For another token, run: pawl token create ${name}`,
      );
    });
  }

  async list(caller: Principal, after: string, limit: number): Promise<PrincipalEntry[]> {
    if (!caller.operator) return caller.name > after ? [caller] : [];
    return this.database.entities.find(principalEntity, {
      where: { name: MoreThan(after) },
      order: { name: 'ASC' },
      take: limit,
    });
  }

  async addToken(caller: Principal, name: string): Promise<IssuedToken> {
    await this.#requireManager(caller, name);
    return issueToken(this.database.entities, name);
  }

  async tokens(caller: Principal, name: string): Promise<TokenEntry[]> {
    await this.#requireManager(caller, name);
    const tokens = await this.database.entities.find(tokenEntity, {
      where: { principal: name },
      order: { createdAt: 'ASC' },
    });
    return tokens.map(({ id, createdAt, revokedAt }) => ({
      token_id: id,
      created_at: createdAt.toISOString(),
      revoked_at: revokedAt?.toISOString() ?? null,
    }));
  }

  /** Revokes one of the principal's tokens, or with `'all'` every one. */
  async revoke(caller: Principal, name: string, which: { id: string } | 'all'): Promise<RevokeAnswer> {
    const known = await this.tokens(caller, name);
    if (which !== 'all' && !known.some(({ token_id }) => token_id === which.id))
      throw notFound('tokens', which.id);
    return this.database.transaction(async (transaction) => {
      await transaction.entities.query(`select pg_advisory_xact_lock(hashtext('pawl.tokens'))`);
      const live = { principal: name, revokedAt: IsNull(), ...(which !== 'all' && which) };
      const { affected = 0 } = await transaction.entities.update(tokenEntity, live, {
        revokedAt: () => 'now()',
      });
      if ((await transaction.query(OPERATOR_TOKENS)).length > 0) return { revoked: affected };
      throw new Problem(
        409,
        'last_operator',
        'That would leave no operator with a token. Add another token first.',
      );
    });
  }

  async #requireManager(caller: Principal, name: string): Promise<void> {
    if (!caller.operator && caller.name !== name) throw notFound('principals', name);
    await requirePrincipal(this.database, name);
  }
}
