import { hash, randomBytes, randomUUID } from 'node:crypto';
import type { EntityManager } from 'typeorm';
import type { IssuedToken } from '#client/answers';
import { Problem } from '#client/problem';
import type { Database } from '#database/database';
import { statement } from '#database/statement';
import { type Principal, principalEntity, tokenEntity } from './entities.js';

const FIRST_OPERATOR = 'operator';

const FIND_PRINCIPAL = statement<Principal>(
  'find-principal',
  `select p.name, p.operator from pawl.tokens t join pawl.principals p on p.name = t.principal
   where t.hash = $1 and t.revoked_at is null`,
);

/** Tokens are long and random, so a fast hash is enough to make a stolen table useless. */
const hashToken = (token: string) => hash('sha256', token);

export async function issueToken(
  entities: EntityManager,
  name: string,
  token = `pawl_${randomBytes(32).toString('base64url')}`,
): Promise<IssuedToken> {
  const id = randomUUID();
  await entities.insert(tokenEntity, { id, hash: hashToken(token), principal: name });
  return { name, token, token_id: id };
}

/** Resolves the value of an `Authorization` header. */
export async function authenticate(
  database: Database,
  authorization: string | undefined,
): Promise<Principal> {
  const token = /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
  if (!token) throw new Problem(401, 'unauthenticated', 'Send a token as "Authorization: Bearer <token>".');
  const [principal] = await database.query(FIND_PRINCIPAL, [hashToken(token)]);
  if (!principal) throw new Problem(401, 'unauthenticated', 'The token is unknown or has been revoked.');
  return principal;
}

/** Makes the token the first operator's, unless there is an operator already. Says whether there is one now. */
export async function bootstrapOperator(database: Database, token: string | undefined): Promise<boolean> {
  return database.transaction(async ({ entities }) => {
    await entities.query(`select pg_advisory_xact_lock(hashtext('pawl.bootstrap'))`);
    if (await entities.existsBy(principalEntity, { operator: true })) return true;
    if (token === undefined) return false;
    await entities.insert(principalEntity, { name: FIRST_OPERATOR, operator: true });
    await issueToken(entities, FIRST_OPERATOR, token);
    return true;
  });
}
